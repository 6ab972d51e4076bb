"""GitHub, GitLab and Gitea, over their HTTP APIs."""
