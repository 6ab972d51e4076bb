"""Config files of common servers. Each holds made-up passwords where `@@` stands."""

# By name: the text, and an ordinary edit of it that a Restore must be able to take back.
UNDERSTOOD = {
    "redis.conf": (
        'bind 0.0.0.0\nmaxmemory 32mb\nmaxmemory-policy noeviction\nrequirepass @@\nmasterauth "@@ too"\n'
        "# requirepass @@\nuser worker on +@list ~jobs:* >@@ >@@\nuser default on nopass ~* +@all\n"
        "tls-key-file-pass @@\nrename-command CONFIG @@\n",
        ("noeviction", "allkeys-lru\nuser guest on nocommands nopass"),
    ),
    "sentinel.conf": (
        "sentinel monitor main cache 6379 2\nsentinel auth-pass main @@\nsentinel sentinel-pass @@\n",
        ("cache 6379", "cache2 6380"),
    ),
    "users.acl": ("user app on >@@ ~* +@read\nuser old off <@@\n", ("+@read", "-@all")),
    "nginx.conf": (
        'http {\n  map $http_x_api_key $client {\n    default "";\n    "@@" partner;\n  }\n'
        "  upstream auth { server auth:8080 max_fails=3; }\n  server {\n    listen 8080;\n"
        '    set $admin_token @@; proxy_read_timeout 2500ms;\n    secure_link_md5 "$uri @@";\n'
        '    if ($http_x_secret != "@@") { return 403; }\n    proxy_set_header X-Key\n      @@;\n'
        '    proxy_set_header Authorization "Bearer @@";\n    fastcgi_param DB_PASS @@;\n'
        "    location /auth { proxy_pass http://auth; }\n  }\n}\n",
        ("2500ms", "25ms"),
    ),
    "default.conf": (
        "server {\n  listen 80;\n  location / {\n    proxy_pass http://checkout:8080;\n"
        "    proxy_set_header X-Api-Token @@;\n  }\n}\n",
        ("http://checkout:8080;", "http://checkout-v2:8081\n    # a longer timeout for the token endpoint"),
    ),
    "haproxy.cfg": (
        "global\n  maxconn 200\nuserlist admins\n  user ann insecure-password @@ groups ops\n  user bo password @@\n"
        "listen stats\n  stats auth admin:@@\nfrontend web\n  acl ok req.hdr(X-Api-Key) -m str @@ @@\n"
        "  http-request set-header X-Token @@ if ok\nbackend app\n  server s1 10.0.0.1:80 cookie s1 check\n",
        ("10.0.0.1:80 cookie s1 check", "10.0.0.2:81 cookie s1 check maxconn 1"),
    ),
    "site.conf": (
        "<VirtualHost *:80>\n  ServerName shop.example\n  Timeout 60\n  AuthLDAPBindPassword @@\n"
        '  SetEnv DB_PASSWORD \\\n    @@\n  RequestHeader set X-Api-Key "@@"\n</VirtualHost>\n',
        ("Timeout 60", "Timeout 1"),
    ),
    "mosquitto.conf": (
        "listener 1883\nconnection up\nremote_password @@\nbridge_psk @@\npassword_file /etc/mosquitto/users\n",
        ("1883", "1884"),
    ),
    "fluent-bit.conf": (
        "[OUTPUT]\n    Name es\n    Host logs\n    HTTP_Passwd @@\n    Cloud_Auth elastic:@@\n    Shared_Key @@\n"
        "    Header Authorization Bearer @@\n    Splunk_Token @@\n",
        ("Host logs", "Host lgos"),
    ),
    "Caddyfile": (
        ":80 {\n  basic_auth /admin/* {\n    ann @@\n  }\n  tls {\n    dns cloudflare @@\n  }\n"
        "  reverse_proxy app:8080 {\n    header_up X-Token @@\n  }\n}\n",
        ("app:8080", "app:8081"),
    ),
    "snmpd.conf": (
        "agentaddress udp:161\nrocommunity @@ 10.0.0.0/8\ncom2sec local localhost @@\ntrap2sink nms @@\n"
        'createUser ops SHA @@ AES "@@"\n',
        ("udp:161", "udp:162"),
    ),
    "slapd.conf": (
        "database mdb\nsizelimit 500\nrootpw @@\nsyncrepl rid=1 provider=ldap://a\n  credentials=@@\n",
        ("500", "5"),
    ),
    "pgbouncer.ini": (
        "[databases]\nshop = host=db user=app password=@@\n\n[pgbouncer]\nmax_client_conn = 50\n"
        "auth_type = md5\n[users]\napp = pool_mode=session\n",
        ("= 50", "= 0\npool_mode = statement"),
    ),
    "my.cnf": (
        "[mysqld]\nskip-name-resolve\nmax_connections=100\nwsrep_sst_auth=sst:@@\n[client]\npassword = @@ #@@\n",
        ("=100", "=1"),
    ),
    "shiro.ini": ("[main]\ncache = on\n[users]\nann = @@, admin\n", ("= on", "= off")),
    "postgresql.conf": (
        "max_connections = 100\nprimary_conninfo = 'host=db user=rep password=@@'\nshared_buffers = 128MB\n",
        ("128MB", "128kB"),
    ),
    "rabbitmq.conf": ("default_user = app\ndefault_pass = @@\nvm_memory_high_watermark.relative = 0.6\n", ("0.6", "0")),
    "app.properties": (
        "pool=4\napp.users.ann=@@\ndb.password=@@ \\\n  @@\nsasl.jaas.config=a.PlainLoginModule required "
        'user_ann="@@";\nsnmp.community @@\n',
        ("pool=4", "pool=400"),
    ),
    "app.toml": (
        'workers = 4\ntokens = [\n  "@@",\n  "@@",\n]\n[auth]\nusers = ["ann:@@"]\n[passwords]\nbo = "@@"\n',
        ("workers = 4", 'workers = "4'),
    ),
    "app.yaml": (
        'pool: 4\nbasic_auth_users:\n  ann: @@\napi_keys:\n- @@\nsnmp: {community: @@}\nusers: ["bo:@@"]\n'
        "init.sql: |\n  CREATE ROLE app;\n  SELECT set_secret('@@');\nextra: |\n  sentinel auth-pass main @@\n"
        "rule: |\n  up == 0\n  and on() vector(1)\n",
        ("up == 0", "up == 1"),
    ),
    "broken.yaml": (
        "pool: 4\npasswords:\n  ann: @@\ntokens:\n  - @@\nsnmp: {community: @@}\nrun.sh: |\n  cd /\n  ./login @@\n",
        ("pool: 4", "pool: [4"),
    ),
    "app.json": (
        '{\n  "pool": 4,\n  "apiKeys": [\n    "@@"\n  ],\n  "users": {\n    "ann": "@@"\n  }\n}\n',
        ('"pool": 4,', '"pool": 4,,'),
    ),
    "server.xml": (
        '<Server port="8005" shutdown="@@">\n  <Connector maxThreads="200"\n    keystorePass="@@"/>\n'
        '  <user username=\'ann\' password=\'@@\'/>\n  <Environment value="@@" type="String"\n    name="dbPassword"/>\n'
        "  <property>\n    <name>db.password</name>\n    <description>Of the shop</description>\n"
        "    <value>\n      @@\n    </value>\n  </property>\n</Server>\n",
        ('"200"', '"2"'),
    ),
    "wp-config.php": (
        "<?php\n/** It's the shop's. */\ndefine( 'DB_PASSWORD', '@@' );\ndefine( 'NONCE_KEY',\n  '@@' );\n"
        "// $old = '@@';\n$db = mysqli_connect('db', 'shop', \"@@\");\n$cfg['pw'] = '@@';\n"
        "define( 'WP_MEMORY_LIMIT', '64M' );\ndefine( 'DB_HOST', 'db' );\n",
        ("'64M'", "'1M'"),
    ),
    "advanced.config": (
        '%% The broker\n[\n  {rabbit, [{default_pass, <<"@@">>}, {heartbeat, 60}]},\n'
        '  {ldap, [{other_bind, {"cn=app", "@@"}}, {bind_password, @@}]}\n].\n',
        ("60", "0"),
    ),
    "kafka_jaas.conf": (
        "KafkaServer {\n  a.PlainLoginModule required debug=false\n"
        '  password="@@"\n  user_ann="@@"\n  user_host="@@";\n};\n',
        ("debug=false", "debug=true"),
    ),
    "pipeline.conf": (
        'input { beats { port => 5044 } }\noutput {\n  http {\n    url => "http://sink:80"\n    password => "@@"\n'
        '    headers => ["X-Partner", "@@"]\n  }\n}\n',
        ("sink:80", "sink:81"),
    ),
    "consul.hcl": (
        'log_level = "info"\nencrypt = "@@"\nacl {\n  tokens {\n    agent = "@@"\n  }\n}\nlistener "tcp" {\n}\n',
        ('"info"', '"trace"'),
    ),
}

NOT_UNDERSTOOD = [
    ("userlist.txt", '"app" "@@"\n"ops" "@@"\n'),
    ("users", '"app" "@@"'),
    (".pgpass", "db:6432:*:app:@@"),
    ("connections", "db:6432:shop:app:@@"),
    (".netrc", "machine git.example\nlogin ann\npassword @@\naccount @@\n"),
    (".htpasswd", "ann:@@"),
    ("auth", "ann:@@\nbo:@@\n"),
    ("BASIC_AUTH_USERS", "ann:@@,bo:@@"),
    ("users.properties", "ann=@@,admin\n"),
    ("jmxremote.password", "monitor @@\n"),
    (".erlang.cookie", "@@"),
    ("ipsec.secrets", '10.0.0.1 : PSK "@@"\n'),
    ("init.sql", "INSERT INTO users VALUES ('ann', '@@');"),
    ("start.sh", "./login ann @@"),
    ("entrypoint", "#!/bin/sh\nPORT=1\nHOST=a\nMODE=b\n./login ann @@\n"),
    ("users.ldif", "dn: cn=ann\nuserPassword:: @@\n"),
    ("settings.php", "<?php\n$a = <<<END\n@@\nEND;\n"),
    ("clients.conf", "client lan @@\nhome_server up @@\n"),
    ("app.ini", "\0[\0a\0]\0@@"),
]
