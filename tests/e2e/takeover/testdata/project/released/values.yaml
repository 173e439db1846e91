removed: by the program
