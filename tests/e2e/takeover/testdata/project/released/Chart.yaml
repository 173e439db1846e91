apiVersion: v2
name: released
version: 1.0.0
