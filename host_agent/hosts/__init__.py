"""The host: the files, shell, web, projects and ports that tools may use."""
