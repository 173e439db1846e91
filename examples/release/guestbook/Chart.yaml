apiVersion: v2
name: guestbook
version: 0.1.0
description: A web server with one page.
