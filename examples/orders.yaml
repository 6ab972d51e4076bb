# A small service to break. It gives itself work, so it needs no load generator.
apiVersion: v1
kind: ConfigMap
metadata: {name: orders-config}
data:
  CURRENCY: EUR
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  labels: {app: orders}
spec:
  replicas: 2
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
      annotations: {prometheus.io/scrape: "true"}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: python:3.11-slim
        ports:
        - {name: http, containerPort: 8080}
        env:
        - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
        envFrom:
        - configMapRef: {name: orders-config}
        readinessProbe:
          tcpSocket: {port: http}
          periodSeconds: 1
        command:
        - python
        - -c
        - |
          import http.server, os, threading, time

          answered = {200: 0, 500: 0}

          def work():
              while True:
                  currency = os.environ["CURRENCY"]
                  works = currency in ("EUR", "USD")
                  answered[200 if works else 500] += 1
                  if not works:
                      print(f"ERROR no exchange rate for {currency}", flush=True)
                  time.sleep(0.2)

          class Metrics(http.server.BaseHTTPRequestHandler):
              def do_GET(self):
                  self.send_response(200)
                  self.send_header("Content-Type", "text/plain; version=0.0.4")
                  self.end_headers()
                  for code, count in answered.items():
                      self.wfile.write(f'http_requests_total{{code="{code}"}} {count}\n'.encode())

              def log_message(self, *_):
                  pass

          threading.Thread(target=work, daemon=True).start()
          http.server.HTTPServer((os.environ["POD_IP"], 8080), Metrics).serve_forever()
