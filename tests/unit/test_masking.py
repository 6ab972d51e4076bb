import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from twiceshy.api.base import safe_text
from twiceshy.masking import MAX_SECRETS, looks_secret, mask, mask_known, mask_lines, secrets_in

# `§` stands where the secret is, and is all that may change.
CARRIERS = (
    r"""
password=§
DB_PASSWORD: §
PGPASSWORD=§ psql -h db
spring.datasource.password = §
DB_PASSWORD_REPLICA=§
HMAC_KEY=§
export SSHPASS='§'
password := "§"
:password => "§",
password=[§]
Config{User:app Password:§ Host:db}
map[X-Api-Key:[§] Accept:[*/*]]
setPassword("§")
define('DB_PASSWORD', '§');
{"apiKey": "§", "user": "app"}
{"body":"{\"client_secret\":\"§\",\"user\":\"app\"}"}
"{\\\"password\\\":\\\"§\\\"}"
{&quot;password&quot;:&quot;§&quot;}
{"name":"DB_PASSWORD","value":"§"}
{"value": "§", "name": "DB_PASSWORD"}
EnvVar{Name:DB_PASSWORD,Value:§,ValueFrom:nil}
{"auths":{"r.example":{"auth":"§"}}}
["--password","§"]
postgres://app:§@db:5432/shop
redis://:§@cache:6379/0
amqp://app:§@one:5672,amqp://app:§@two:5672
mongodb+srv://app:§@one,two/shop?appName=a@b
"postgres:\/\/app:§@db\/shop"
[shop:§@tcp(db:3306)/shop]
shop:§@unix(/run/mysql.sock)/shop
shop:§@/shop
shop@server:§@tcp(db.example.com)/shop
shop:§@db.example.com:5432/shop
scott/§@db:1521/ORCL
scott/§@//db.example.com/ORCL
scott/"§"@ORCL
jdbc:oracle:thin:scott/§@db:1521:ORCL
jdbc:mysql://db/shop?user=app&password=§&useSSL=true
jdbc:sqlserver://db;user=app;password=§;encrypt=true
Server=db;User Id=app;Pwd=§;Connect Timeout=30
host=db user=app password='§' sslmode=require
AccountName=shop;AccountKey=§;EndpointSuffix=core.windows.net
Endpoint=sb://bus/;SharedAccessKeyName=root;SharedAccessKey=§
https://shop.blob.core.windows.net/a?sv=2022-11-02&sig=§&sp=r
https://hooks.slack.com/services/§
https://discord.com/api/webhooks/§
PlainLoginModule required username="app" password="§";
curl -sS -H "A: b; c" -u app:§ https://example.com
curl --user 'app:§' https://example.com
curl -uapp:§ https://example.com
["curl", "-u", "app:§"]
mysql -h db -P 3306 -u app -p§ shop
docker exec db mysqldump -p'§' shop
mysql --password § -h db
redis-cli -h cache -a § ping
sshpass -p § ssh -p 22 host
docker login -u app -p § r.example
echo § | docker login --password-stdin
mongosh -u app -p §
sqlcmd -S db -U sa -P §
ldapsearch -D cn=admin -w §
sqlplus scott/§ as sysdba
htpasswd -bc users app §
rabbitmqctl add_user app §
keytool -list -storepass §
java -Djavax.net.ssl.keyStorePassword=§ -jar app.jar
kubectl create secret generic db --from-literal=username=app --from-literal=db=§
aws configure set aws_secret_access_key §
Authorization: Bearer §
Authorization: Token §
Proxy-Authorization: Negotiate §
curl -H 'Authorization: ApiKey §' https://example.com
Authorization: §
X-Api-Key: §
PRIVATE-TOKEN: §
Ocp-Apim-Subscription-Key: §
Cookie: theme=§; session=§; other=§
Set-Cookie: id=§; Path=/; HttpOnly
CREATE USER app WITH PASSWORD '§';
ALTER USER app IDENTIFIED WITH caching_sha2_password BY '§';
ALTER USER app IDENTIFIED BY §;
<password>§</password>
<wsse:Password Type="text">§</wsse:Password>
<secret><![CDATA[§]]></secret>
<add key="ApiToken" value="§"/>
<entry key="db.password">§</entry>
<name>db.password</name><value>§</value>
<user name="app" password="§"/>
<td>Password</td><td>§</td>
**Password:** §
**API key**: `§`
| password | § |
machine example.com login app password §
//r.example/:_authToken=§
requirepass §
db:5432:shop:app:§
shop:§@main-db:3306/shop
password: !!str §
{"passwords": ["§", "§"]}
{"password": {"value": "§"}}
Cookie: flag; id=§
<property name="password"><value>§</value></property>
<input type="password" name="p" value="§">
- name: DB_PASSWORD↵  value: §
password: |↵  §↵user: app
password:↵  §↵user: app
↵| User | Password |↵|---|---|↵| app | § |
""".replace("\n", "\0")
    .replace("↵", "\n")
    .strip("\0")
    .split("\0")
)

HARMLESS = (
    r"""
password authentication failed for user app
Access denied for user 'app'@'10.0.0.1' (using password: YES)
failed to refresh token: context deadline exceeded
failed to get secret: secrets "db" not found
invalid password: too short
secret "db-7f9g8h2k4m" not found
couldn't find key password in Secret shop/db
MountVolume.SetUp failed for volume "push-secret" : mkdir /var/lib: read-only file system
open /var/run/secrets/token: no such file
Post "http://auth:8080/oauth/token": dial tcp 10.0.0.1:8080: refused
InvalidTokenException: Rejected by the issuer
missing bearer token
we went from username and password to Dockerhub tokens
TOKEN_TTL=300 MAX_TOKENS=4096 max_tokens: 512 PASSWORD_MIN_LENGTH=12 "total_tokens": 93
PASSWORD_FILE=/run/secrets/db GOOGLE_APPLICATION_CREDENTIALS=/var/key.json PWD=/home/app
password= host=db
Find the secret: `kubectl get secret db`
Password: see the vault
Secret: `db-credentials`
aws secretsmanager get-secret-value --secret-id prod/db
reset-password: ruled out
Secrets:↵- db↵- cache
secret:↵  secretName: db
helm upgrade db --set auth.existingSecret=db2 --set imagePullSecrets=registry
curl -H "Authorization: Bearer $TOKEN" -u "$USER:$PASSWORD" -b "id=${SESSION}" https://example.com
export TOKEN=$(kubectl get secret db -o jsonpath='{.data.token}' | base64 -d)
password: {{ .Values.password }} token: <%= token %> secret: <your secret> api_key=YOUR_API_KEY
postgres://app:${DB_PASSWORD}@db/shop and app:<password>@tcp(db)/shop
kubectl create secret generic db --from-literal=password="$PASSWORD"
kubectl create configmap web --from-literal=mode=fast
kubectl logs deploy/auth | grep "password=" | wc -l
mysql -u root -p shop
docker run -p 8080:80 -u 1000:1000 mysql
docker login --password-stdin r.example
headers={'Authorization': 'token ' + os.environ['TOKEN']}
https://docs.google.com/document/d/1aB2cD3eF4gH5iJ6kL7mN8oP9qR0sT1uV2wX3yZ4aB5c/edit#heading=h.z3py6eydx4
https://example.com:8443/users?mail=a@example.com
[DockerHub password rotation](incidents/2023-01-11)
git@github.com:shop/deploy.git ssh://git@example.com/shop mailto:a@example.com user:a@example.com
actions/checkout@v4 github.com/lib/pq@v1.10.9/conn.go kafka/broker@EXAMPLE.COM
shop/web:1@sha256:ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12ab12
trace_id=4bf92f3577b34da6a3ce929d0e0e4736 cache_key=4bf92f3577b34da6 routing_key=orders.created
arn:aws:secretsmanager:eu-west-1:123456789012:secret:db
task-runner-7d9f8b6c5d-x2x4z risk-scoring-service-canary
""".replace("\n", "\0")
    .replace("↵", "\n")
    .strip("\0")
    .split("\0")
)

RANDOM = "q7Zk2Xw9Lm4Tb8Rc1Vn6Hs3Jd5Fg0YpA"
HEX = "9f2c4e7a1b8d3f60a5c9e2d74b1f8a36"


@pytest.mark.parametrize("carrier", CARRIERS)
@pytest.mark.parametrize("secret", ["plumtreeriver", "Hunter2xyz", HEX])
def test_only_the_secret_is_masked(carrier, secret):
    text, wanted = (f"login failed: {carrier.replace('§', each)}\n(try 2)" for each in (secret, "***"))
    assert mask(text) == mask_lines(text) == wanted
    assert secret in secrets_in([("NOTES", text)])


@seed(1)
@settings(max_examples=500)
@given(st.sampled_from(CARRIERS), st.from_regex(r"Zq[A-Za-z0-9_]{9,30}", fullmatch=True))
def test_any_secret_is_masked(carrier, secret):
    assert secret not in mask(carrier.replace("§", secret))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("postgres://app:p@ss/w#rd@db/shop", "postgres://app:***@db/shop"),
        ("shop:p@ss:w/rd!@tcp(db)/shop", "shop:***@tcp(db)/shop"),
        ("password=a;b&c,d'e next", "password=*** next"),
        (r'{"password": "a \" b", "user": "app"}', '{"password": "***", "user": "app"}'),
        ('password="cut off in the mid', 'password="***'),
        ("Server=db;Password=two words;Pooling=true", "Server=db;Password=***;Pooling=true"),
        ("passphrase: correct horse battery\nuser: app", "passphrase: ***\nuser: app"),
        ("password: ${DB_PASS:fallback}", "password: ***"),
        ("/?next=%2Flogin%3Fpassword%3Dhunter2", "/?next=%2Flogin%3Fpassword%3D***"),
        ("\x1b[36mpassword\x1b[0m=hunter2 a", "\x1b[36mpassword\x1b[0m=*** a"),
        ("curl -b 'a=one; b=two' host", "curl -b '***' host"),
        ("token hunter234 was refused", "token *** was refused"),
        ("password=123456", "password=***"),
        ("the password is hunter2, they said", "the password is ***, they said"),
        ("token: >-\n  one\n  two\nuser: app", "token: >-\n  ***\nuser: app"),
        ('Authorization: Digest username="a", response="b" sent', "Authorization: Digest *** sent"),
        (f"Authorization: Custom {HEX}", "Authorization: Custom ***"),
        ("sent Basic YXBwOnBsdW10cmVl", "sent Basic ***"),
        (f"https://{HEX}@o1.ingest.sentry.io/2", "https://***@o1.ingest.sentry.io/2"),
        (f"https://b.example/a?X-Amz-Signature={HEX}&x=1", "https://b.example/a?X-Amz-Signature=***&x=1"),
        (f"https://chat.example/hooks/{HEX}", "https://chat.example/hooks/***"),
        (f"STRIPE_KEY={HEX} salt: {HEX}", "STRIPE_KEY=*** salt: ***"),
        (f"app:$apr1$abcd${RANDOM[:22]}", "app:***"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- b", "a *** b"),
        ("İİİ password=hunter2 b", "İİİ password=*** b"),
    ],
)
def test_where_a_secret_ends(text, wanted):
    assert mask(text) == wanted


# Put together here, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    "token",
    [
        *(prefix + RANDOM[:24] for prefix in ("ghp_", "glpat-", "xoxb-", "sk-ant-", "hvs.", "SG.", "glsa_", "ya29.")),
        *(prefix + HEX for prefix in ("dop_v1_", "shpat_", "dapi", "key-", "SK", "rubygems_", "npm_")),
        "AKIA" + RANDOM[:16].upper(),
        f"123456789:AA{HEX}x",
        f"eyJ{RANDOM[:12]}.eyJ{RANDOM[:12]}.{RANDOM[:9]}",
        f"{RANDOM[:13]}/{RANDOM[13:]}/x7K+aB",
        RANDOM,
    ],
)
def test_a_token_needs_no_name(token):
    assert mask(f"rejected ({token}).") == "rejected (***)."


@pytest.mark.parametrize("text", HARMLESS)
def test_what_holds_no_secret_stays(text):
    assert mask(text) == mask_lines(text) == text


def test_only_prose_keeps_the_random_part_of_any_link():
    link = f"https://example.com/{RANDOM}"
    assert mask_lines(link) == link
    assert RANDOM not in mask(link)


PIECES = [
    *" \n\"'`:=@/|;,&*<>$\\-",
    "***",
    "password",
    "token",
    "Cookie",
    "Bearer ",
    "://",
    "curl -u ",
    "a",
    HEX,
    RANDOM,
]


@seed(1)
@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(CARRIERS + HARMLESS), max_size=12).map("".join))
def test_masking_again_changes_nothing(text):
    for masking in (mask, mask_lines, lambda each: mask_known(each, ["a-secret", "token"])):
        assert masking(once := masking(text)) == once


def test_a_mask_that_was_cut_short_stays_as_it_is():
    for limit in range(10, 24):
        once = safe_text("password=hunter2 token=hunter2", limit)
        assert safe_text(once, limit) == once


@pytest.mark.parametrize(
    "piece", ["token", "key=", "key%3d", 'password="', "a:", "://a:", "eyJ-", "curl ", "pw: $", "|key", "aB"]
)
def test_a_long_repetition_is_read_to_the_end(piece):
    # A pattern that starts over at each repeat would run into the suite's timeout.
    assert mask(f"{piece * (900_000 // len(piece))}\n\nuser=a password=hunter2").endswith("***")


def test_a_text_with_too_many_places_to_look_at_is_hidden_whole():
    assert mask("key=1 " * 10_000) == "key=1 " * 10_000
    assert mask("key=1 " * 30_000) == "***"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "x", True),
        ("DB_PASSWORD", "123456", True),
        ("DB_PASSWORD", None, True),
        ("secretKeyBase", "x", True),
        ("app.json/db.password", "x", True),
        ("HMAC_KEY", HEX, True),
        ("PAGERDUTY_ROUTING_KEY", HEX, True),
        ("API_TOKENS", "one,two", True),
        ("REDIS_AUTH", "plumtree", True),
        ("DATABASE_URL", "postgres://a:b@c/d", True),
        ("DATABASE_URL", "postgres://c/d", False),
        ("USE_TOKEN", "false", False),
        ("DB_POOL_SIZE", "10", False),
        ("MAX_TOKENS", "4096", False),
        ("MAX_TOKENS", None, False),
        ("llm.output_tokens", "512", False),
        ("TOKENS_PER_MINUTE", "90000", False),
        ("TOKEN_BUCKET", "20", False),
        ("PASSWORD_MIN_LENGTH", "12", False),
        ("AUTH", "oidc", False),
        ("existingSecret", "db2", False),
        ("CACHE_KEY", HEX, False),
        ("GIT_COMMIT", HEX, False),
    ],
)
def test_settings_that_look_secret(name, value, secret):
    assert looks_secret(name, value) == secret


def test_a_known_secret_is_masked_where_nothing_marks_it():
    known = secrets_in([("URL", "postgres://a:plum%40tree@db"), ("ROOT_PASSWORD", "mysql"), ("MAX_TOKENS", "16384")])
    assert mask_known("plum@tree 16384 mysql -phunter2", known) == "*** 16384 *** -p***"


def test_known_secrets_are_bounded_and_one_file_does_not_crowd_out_the_rest():
    file = "\n".join(f"password=hunter{number}" for number in range(5000))
    assert "plumtree" in secrets_in([("users.txt", file), ("DB_PASSWORD", "plumtree")])
    assert len(secrets_in((f"TOKEN_{number}", f"hunter{number}") for number in range(5000))) == MAX_SECRETS


@pytest.mark.parametrize("user", ["oidc:dana@example.com", "okta-prod:dana@example.com"])
def test_a_user_name_with_the_prefix_of_an_identity_provider_stays(user):
    assert mask(f"approved by {user}") == f"approved by {user}"
    assert "dana" not in mask(f"{user}:5432/orders")


@pytest.mark.parametrize("text", ["keycloak:plumtree@db.example.com", "oidc:plumtree@postgres.auth.svc"])
def test_a_database_user_that_is_named_for_an_identity_provider_has_its_password_masked(text):
    assert "plumtree" not in mask(text)
