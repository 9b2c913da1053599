project(echo)
