name: site
description: A web server and its Service, written with Readywatch's Go SDK.
runtime: go
