# What lines and signals mean. A line has one meaning: that of the first symptom that fits it.
#
# codes:    structure, which makes a symptom certain. They are searched for in the line in lower case.
# words:    mere wording. They are searched for after the names of exceptions are split into words, and those of
#           loggers, threads and fields are taken out.
# unless:   wording that rules the symptom out.
# examples: "software | what it prints". Every pattern must be needed by one, and every `unless` by a counter-example.
terms:
  STATUS: '\b(?:status(?:[ _]?code)?|http(?:/[\d.]+)?|code|returned|answered|got|responded(?: with)?|error)\W{1,3}'
  GRPC: '(?:code = |status ?code\W{1,3}|status ?runtime ?exception: |error: (?:<n>|\d+) )'
  DRIVER: '(?:sql ?exception|sqlstate|\bpq: |psycopg|operational ?error|pg::|\bora-\d|error \d{4} \()'
  SHORTAGE: '(?:out ?of ?(?:shared )?memory|heap space|no space left|too many open files|queue is full|overloaded)'

# With a named host, these make a failed call certain.
status_or_timeout: 'STATUS[45]\d\d\b|\b[45]\d\d:? (bad|unauth|forb|too|internal|service|gateway|client|server)|GRPC|timed? ?out|deadline.?exceeded'
# The other side says that it is down, or that it limits us.
answer: 'STATUS(50[234]|429)\b|\b(50[234]|429)\W{1,2}(bad|service|gateway|too|server|client)|GRPC(unavailable|resource.?exhausted)'

symptoms:
  # The pools of the client may be what fills the database, so this comes before a server's other shortages.
  - name: a database has no connection left
    cause: ConnectionExhaustion
    words: ['too many (clients|connections)', 'remaining connection slots', 'no more connections allowed']
    examples: |
      PostgreSQL | FATAL: sorry, too many clients already (SQLSTATE 53300)
      MySQL | Error 1040 (08004): Too many connections
      PostgreSQL | FATAL: remaining connection slots are reserved for non-replication superuser connections
      PgBouncer | ERROR: no more connections allowed (max_client_conn)
    counter-examples: |
      Redis | ERR max number of clients reached

  - name: another server is short of something
    cause: FailingDependency
    is_about_a_call: true
    codes:
      - 'oom command not allowed'
      - '\bmisconf\b'
      - 'max number of clients reached'
      - 'circuit_?breaking_?exception'
      - 'db::exception.{0,80}memory limit'
      - 'DRIVER.{0,200}(out of (shared )?memory|no space left)'
      - '(out of memory|no space left).{0,80}sqlstate'
    words:
      - '(STATUS5\d\d\b|\b5\d\d:? (internal|service|server)|GRPC|remote ?transport ?exception).{0,250}SHORTAGE'
      - '(error|fatal): {1,2}out of (shared )?memory.{0,12}(detail|hint):'
      - 'could not (extend|write to) file.{0,100}no space left'
    examples: |
      Redis | OOM command not allowed when used memory > 'maxmemory'.
      Redis | MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk.
      Redis | ERR max number of clients reached
      Elasticsearch | [circuit_breaking_exception] [parent] Data too large
      ClickHouse | Code: 241. DB::Exception: Memory limit (total) exceeded: would use 20.01 GiB
      PostgreSQL JDBC | org.postgresql.util.PSQLException: ERROR: out of memory
      pgx | ERROR: out of memory (SQLSTATE 53200)
      Spring RestTemplate | 500 Internal Server Error: "java.lang.OutOfMemoryError: Java heap space"
      PostgreSQL | ERROR: out of memory DETAIL: Failed on request of size 2048
      PostgreSQL | ERROR: could not extend file "base/16384/2619": No space left on device
    counter-examples: |
      PostgreSQL JDBC | PSQLException: Ran out of memory retrieving query results: caused by java.lang.OutOfMemoryError
      Java | java.lang.OutOfMemoryError: Java heap space
    unless: ['ran out of memory retrieving']

  - name: a full disk
    cause: DiskFull
    codes: ['no space left on device', '\benospc\b', 'disk quota exceeded']
    words: ['disk (is )?full', '(volume|filesystem)\b.{0,12}(filling|out of space)']
    unless: ['file watchers']
    examples: |
      Go | write /data/wal: no space left on device
      Node.js | Error: write ENOSPC
      Python | OSError: [Errno 122] Disk quota exceeded
      SQLite | database or disk is full
      kube-prometheus | KubePersistentVolumeFillingUp
    counter-examples: |
      Node.js | ENOSPC: System limit for number of file watchers reached

  - name: a certificate
    cause: Certificate
    is_about_a_call: true
    codes: ['x509: ', '\bpkix path', 'certificate.verify.failed', 'cert_has_expired', 'self.signed.cert']
    words: ['\bcert(ificate)?s?\b.{0,40}(expir|invalid)']
    examples: |
      Go | x509: certificate signed by unknown authority
      Java | SSLHandshakeException: PKIX path building failed
      Python | [SSL: CERTIFICATE_VERIFY_FAILED] unable to get local issuer certificate
      Node.js | code: CERT_HAS_EXPIRED
      Node.js | Error: self-signed certificate in certificate chain
      .NET | The remote certificate is invalid according to the validation procedure.
    counter-examples: |
      Python | KeyError: 'certificate'

  - name: a store is locked or read-only
    cause: FailingDependency
    is_about_a_call: true
    codes: ['\breadonly you can', 'DRIVER.{0,120}(deadlock|lock wait|statement timeout)', 'deadlock.{0,40}sqlstate']
    words: ['deadlock (detected|found|victim)', 'read-only transaction', 'database system is', 'due to (statement|lock) timeout']
    examples: |
      Redis | READONLY You can't write against a read only replica.
      MySQL | Error 1205 (HY000): Lock wait timeout exceeded; try restarting transaction
      pgx | ERROR: deadlock detected (SQLSTATE 40P01)
      PostgreSQL | ERROR: deadlock detected
      PostgreSQL | ERROR: cannot execute INSERT in a read-only transaction
      PostgreSQL | FATAL: the database system is starting up
      PostgreSQL | ERROR: canceling statement due to statement timeout
    counter-examples: |
      Go | fatal error: all goroutines are asleep - deadlock!

  - name: no memory
    cause: OutOfMemory
    codes: ['outofmemory(error|exception)', '\bmemoryerror\b', '(heap|runtime:) out of memory', 'allowed memory size of', 'cannot allocate memory']
    words: ['out of memory', '\boom\b', 'memory leak']
    examples: |
      Java | java.lang.OutOfMemoryError: Java heap space
      Python | MemoryError
      Node.js | FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory
      PHP | Allowed memory size of 134217728 bytes exhausted
      Python | OSError: [Errno 12] Cannot allocate memory
      Gunicorn | Worker (pid:12) was sent SIGKILL! Perhaps out of memory?
      Kubernetes | OOMKilled
      Node.js | Possible EventEmitter memory leak detected.
    counter-examples: |
      Redis | OOM command not allowed when used memory > 'maxmemory'.

  # A workload that turns work away may also name the status that it answers with.
  - name: work is turned away
    cause: Saturation
    words: ['\boverloaded', 'queue (is )?full', 'limiting requests']
    unless: ['\w://']
    examples: |
      Envoy | envoy overloaded
      OpenTelemetry Collector | sending queue is full
      nginx | limiting requests, excess: 5.3 by zone "one"
    counter-examples: |
      Go | Post "https://api.example.com/v1": overloaded

  - name: a rate limit
    cause: RateLimited
    is_about_a_call: true
    words: ['STATUS429\b', '\b429\W{1,2}(too many|client)', 'rate.?limit', 'throttling ?exception', 'quota exceeded', 'resource.?exhausted', '\bslow down\b']
    unless: ['larger than max']
    examples: |
      axios | Request failed with status code 429
      Requests | 429 Client Error: Too Many Requests for url: https://api.example.com/v1
      GitHub | API rate limit exceeded for user
      AWS SDK | An error occurred (ThrottlingException) when calling the GetItem operation
      Google APIs | Quota exceeded for quota metric 'Queries'
      gRPC | rpc error: code = ResourceExhausted
      Amazon S3 | SlowDown: Please reduce your request rate.
    counter-examples: |
      gRPC | code = ResourceExhausted desc = grpc: received message larger than max

  - name: credentials
    cause: Credentials
    is_about_a_call: true
    codes: ['\b(noauth|wrongpass)\b', 'DRIVER.{0,200}(authentication failed|access denied)']
    words:
      - 'STATUS40[13]\b'
      - 'unauthori[sz]ed'
      - 'unauthenticated'
      - 'forbidden'
      - 'authentication failed'
      - 'access ?denied'
      - '(invalid|expired|bad) (api.?key|token|credentials)'
    examples: |
      Redis | NOAUTH Authentication required.
      MySQL | Error 1045 (28000): Access denied for user 'shop'
      axios | Request failed with status code 401
      client-go | error retrieving resource lock: Unauthorized
      gRPC | rpc error: code = Unauthenticated
      Kubernetes | pods is forbidden: User "shop" cannot list resource "pods"
      PostgreSQL | FATAL: password authentication failed for user "shop"
      Amazon S3 | An error occurred (AccessDenied) when calling the PutObject operation
      Stripe | Invalid API Key provided
    counter-examples: |
      Python | KeyError: 'token'

  # A pool that cannot reach its server is empty too, so this comes before an empty pool.
  - name: nobody can be reached
    cause: FailingDependency
    is_about_a_call: true
    codes:
      - 'connection ?refused'
      - '\be(connrefused|hostunreach|netunreach|notfound|ai_again)\b'
      - 'no route to host'
      - '(network|host) is unreachable'
      - 'no such host'
      - 'unknownhostexception'
      - 'name or service not known'
      - 'failure in name resolution'
      - 'could not (resolve|translate) host'
    words:
      - 'connection to .{0,80}\b(refused|could not be established)'
      - 'no (healthy|live) upstream'
      - 'no instances available'
      - 'circuit ?breaker.{0,40}\bopen\b'
      - 'bad gateway'
      - 'service unavailable(?!: /)'
      - 'GRPCunavailable'
    examples: |
      Go | dial tcp 10.0.0.1:5432: connect: connection refused
      Node.js | Error: connect ECONNREFUSED 10.0.0.1:6379
      Python | OSError: [Errno 113] No route to host
      Go | connect: network is unreachable
      Go | dial tcp: lookup ledger: no such host
      Java | java.net.UnknownHostException: ledger
      Python | socket.gaierror: [Errno -2] Name or service not known
      Python | socket.gaierror: [Errno -3] Temporary failure in name resolution
      curl | Could not resolve host: ledger
      Kafka | Connection to node 1 (kafka/10.0.0.1:9092) could not be established.
      Envoy | no healthy upstream
      Spring Cloud | IllegalStateException: No instances available for ledger
      Resilience4j | CircuitBreaker 'ledger' is OPEN and does not permit further calls
      Go | Bad Gateway
      Go | Service Unavailable
      gRPC | rpc error: code = Unavailable
    counter-examples: |
      Django | Service Unavailable: /cart
      any shop | payment refused: card declined

  - name: a pool is empty
    cause: ConnectionExhaustion
    codes: ['too many open files', '\bemfile\b']
    words:
      - '(?<!thread )(?<!worker )pool\b.{0,120}(exhaust|time[d ]{0,2}out|is full|limit|not available)'
      - '(obtain|acquir)\w{0,3} (a |jdbc )?connection'
      - 'query_wait_timeout'
    unless: ['connection ?pool\(host']
    examples: |
      Go | accept4: too many open files
      Node.js | Error: spawn EMFILE
      HikariCP | HikariPool-1 - Connection is not available, request timed out after 30000ms.
      Rails | could not obtain a connection from the pool within 5.000 seconds
      PgBouncer | ERROR: query_wait_timeout
    counter-examples: |
      urllib3 | HTTPSConnectionPool(host='api.example.com', port=443): Read timed out.

  - name: a database fails
    cause: FailingDependency
    is_about_a_call: true
    codes: ['DRIVER']
    # A statement or a value that the database rejects is the program's own error.
    unless: ['violat|duplicate|syntax|does(n.t| not) exist|no such (column|table)|unknown column|too long|out of range|database is locked']
    examples: |
      psycopg | psycopg2.OperationalError: server closed the connection unexpectedly
    counter-examples: |
      lib/pq | pq: duplicate key value violates unique constraint "orders_pkey"
      pgx | ERROR: column "total" does not exist (SQLSTATE 42703)
      SQLite | sqlite3.OperationalError: database is locked

  - name: work has stopped
    cause: Stuck
    words: ['\bstuck\b', '\bstalled\b', '\bhung\b(?! up)', '\bdeadlock', 'poll timeout has expired', 'has been blocked for']
    examples: |
      WebLogic | [STUCK] ExecuteThread: '3' for queue: 'weblogic.kernel.Default' has been busy for "612" seconds
      BullMQ | job stalled more than allowable limit
      WebSphere | Thread "WebContainer : 1" has been active for 612000 milliseconds and may be hung.
      Go | fatal error: all goroutines are asleep - deadlock!
      Kafka | consumer poll timeout has expired.
      Vert.x | Thread vert.x-eventloop-thread-0 has been blocked for 2815 ms
    counter-examples: |
      Git | fatal: the remote end hung up unexpectedly

  - name: a CPU limit
    cause: Throttled
    words: ['cpu.{0,12}throttl']
    examples: |
      kube-prometheus | CPUThrottlingHigh
    counter-examples: |
      client-go | Waited for 1.2s due to client-side throttling

  - name: too much work
    cause: Saturation
    words: ['saturat', 'worker_connections are not enough', 'max_children', 'max ?request ?workers', 'rejected ?execution', 'too many requests', 'thread ?pool\b.{0,30}(exhaust|starvation)']
    examples: |
      kube-prometheus | NodeSystemSaturation
      nginx | 1024 worker_connections are not enough
      PHP-FPM | server reached pm.max_children setting (5), consider raising it
      Apache httpd | server reached MaxRequestWorkers setting
      Java | java.util.concurrent.RejectedExecutionException: Task rejected
      Kubernetes | Too many requests, please try again later.
      Dubbo | Thread pool is EXHAUSTED!
    counter-examples: |
      Python | KeyError: 'backlog'

  - name: a call fails
    cause: FailingDependency
    is_about_a_call: true
    codes: ['\betimedout\b', 'connection timed out']
    words:
      - 'STATUS5\d\d\b'
      - '\b5\d\d:? (internal|gateway|server)'
      - '(cannot|could not|failed to|unable to) connect'
      - 'upstream (connect error|timed out|prematurely|request timeout)'
      - '\b(read|connect|socket|i/o|client)\W?timed? ?out'
    examples: |
      Node.js | Error: connect ETIMEDOUT 10.0.0.1:443
      Python | TimeoutError: [Errno 110] Connection timed out
      axios | Request failed with status code 500
      Requests | 500 Server Error: INTERNAL SERVER ERROR for url: http://ledger/pay
      curl | Failed to connect to ledger port 80
      nginx | upstream prematurely closed connection while reading response header from upstream
      Java | java.net.SocketTimeoutException: Read timed out
    counter-examples: |
      Python | KeyError: 'provider'
      Python | KeyError: 'upstream'
      PHP | require(/app/vendor/autoload.php): Failed to open stream
      Python | RecursionError: maximum recursion depth exceeded while calling a Python object

  - name: a timeout or a reset that names nobody
    cause: FailingDependency
    is_about_a_call: true
    is_vague: true
    words: ['timed? ?out', 'deadline.?exceeded', 'connection reset', 'econnreset', 'broken pipe']
    unless: ['\b(key|attribute|type|name|value|reference) error\b']
    examples: |
      Python | TimeoutError
      Go | context deadline exceeded
      Java | java.net.SocketException: Connection reset
      Node.js | Error: read ECONNRESET
      Go | write: broken pipe
    counter-examples: |
      Python | KeyError: 'timeout'

# What a signal measures, by its metrics or else by its name. The first that fits holds.
measures:
  - name: failures
    words: ['(\b|_)err|fail|5xx|refus', 'disconnect']
    examples: |
      Envoy | envoy_cluster_upstream_cx_connect_fail
      NATS | nats_disconnections_total
    counter-examples: |
      Tomcat | tomcat_threads_busy_threads

  - name: requests in flight
    cause: Saturation
    words:
      - 'in.?flight'
      - '(requests?|rq)_(active|in_?progress|current)'
      - '(active|current)_(requests|sessions|processes)'
      - 'busy'
      - 'nginx\w{0,60}_connections'
      - 'downstream_cx_active'
      - 'puma_(running|backlog)'
      - 'listen_queue'
      - 'thread_?pool'
      - 'concurren'
    examples: |
      client_golang | promhttp_metric_handler_requests_in_flight
      Micrometer | http_server_requests_active_seconds_count
      prometheus-net | http_requests_in_progress
      Envoy | envoy_http_downstream_rq_active
      Envoy | envoy_http_downstream_cx_active
      OpenTelemetry | http_server_active_requests
      HAProxy | haproxy_frontend_current_sessions
      PHP-FPM | phpfpm_active_processes
      PHP-FPM | phpfpm_listen_queue
      Tomcat | tomcat_threads_busy_threads
      Puma | puma_busy_threads
      Puma | puma_backlog
      nginx | nginx_connections_active
      .NET | dotnet_threadpool_queue_length
      Knative | revision_app_request_concurrency
    counter-examples: |
      Micrometer | http_server_requests_seconds_count

  - name: connections
    cause: ConnectionExhaustion
    words: ['connections?(\b|_)', '(?<!memory_)pool', 'open_fds']
    examples: |
      HikariCP | hikaricp_connections_pending
      PgBouncer | pgbouncer_pools_client_maxwait_seconds
      client_golang | process_open_fds
    counter-examples: |
      JMX exporter | jvm_memory_pool_bytes_used

  - name: work that waits
    is_a_backlog: true
    words: ['queue', 'backlog', '(?<!loop)(?<!replication)(\b|_)lag(\b|_)', 'pending', 'waiting', 'unacked', 'messages_(ready|visible)']
    examples: |
      Celery | celery_queue_length
      Pulsar | pulsar_msg_backlog
      Kafka | kafka_consumergroup_lag
      NATS | jetstream_consumer_num_pending
      vLLM | vllm:num_requests_waiting
      Pulsar | pulsar_subscription_unacked_messages
      Amazon SQS | aws_sqs_approximate_number_of_messages_visible_average
    counter-examples: |
      prom-client | nodejs_eventloop_lag_seconds

  - name: memory
    cause: OutOfMemory
    words: ['memory', 'heap']
    examples: |
      cAdvisor | container_memory_working_set_bytes
      client_golang | go_memstats_heap_inuse_bytes
    counter-examples: |
      client_golang | go_goroutines

  - name: disk
    cause: DiskFull
    words: ['disk', 'filesystem', 'volume_stats']
    examples: |
      Micrometer | disk_free_bytes
      node_exporter | node_filesystem_avail_bytes
      kubelet | kubelet_volume_stats_used_bytes
    counter-examples: |
      cAdvisor | container_network_receive_bytes_total

  - name: throttling
    cause: Throttled
    words: ['throttl']
    examples: |
      cAdvisor | container_cpu_cfs_throttled_periods_total
    counter-examples: |
      cAdvisor | container_cpu_usage_seconds_total

  - name: load
    cause: Saturation
    words: ['cpu|saturat', 'event_?loop']
    examples: |
      cAdvisor | container_cpu_usage_seconds_total
      prom-client | nodejs_eventloop_lag_seconds
    counter-examples: |
      Kafka | kafka_consumergroup_lag
