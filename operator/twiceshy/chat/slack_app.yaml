# Create the app from this manifest, install it, and invite it to the channel.
display_information:
  name: twiceshy
  description: Shows Kubernetes incidents, and lets you approve or reject their fixes
features:
  bot_user:
    display_name: twiceshy
    always_online: false
oauth_config:
  scopes:
    bot: [chat:write]
settings:
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
