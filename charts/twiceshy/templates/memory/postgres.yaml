{{- if include "twiceshy.bringsHindsight" . }}
{{- $name := printf "%s-postgres" (include "twiceshy.name" .) }}
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
spec:
  selector: {app.kubernetes.io/name: {{ $name }}}
  ports:
  - {name: postgres, port: 5432, targetPort: postgres}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
spec:
  serviceName: {{ $name }}
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: {{ $name }}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .Values.postgres.storageClassName }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources:
        requests: {storage: {{ .Values.postgres.storage }}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: {{ $name }}}
    spec:
      automountServiceAccountToken: false
      {{- include "twiceshy.pod" (list . (int .Values.postgres.user)) | nindent 6 }}
      volumes:
      - {name: tmp, emptyDir: {}}
      containers:
      - name: postgres
        image: {{ .Values.postgres.image | quote }}
        # Not the image's own entry point, so that any image with the programs will do.
        command:
        - sh
        - -ec
        - |
          if [ ! -d /data/current ]; then
            rm -rf /data/new
            printf %s "$POSTGRES_PASSWORD" > /tmp/password
            initdb --pgdata=/data/new --username=postgres --pwfile=/tmp/password --auth=scram-sha-256 --encoding=UTF8 --no-locale
            echo 'host all all all scram-sha-256' >> /data/new/pg_hba.conf
            mv /data/new /data/current
          fi
          chmod 700 /data/current
          exec postgres -D /data/current --listen_addresses='*' --unix_socket_directories=/tmp
        env:
        - {{ include "twiceshy.secretVariable" (list . "POSTGRES_PASSWORD" "postgres-password") | indent 10 | trim }}
        ports:
        - {name: postgres, containerPort: 5432}
        volumeMounts:
        - {name: data, mountPath: /data}
        - {name: tmp, mountPath: /tmp}
        readinessProbe:
          exec: {command: [pg_isready, --host=/tmp, --username=postgres]}
          periodSeconds: 5
          timeoutSeconds: 5
        # On SIGTERM alone it would wait for Hindsight to hang up, and be killed.
        lifecycle:
          preStop:
            exec: {command: [pg_ctl, stop, --pgdata=/data/current, --mode=fast, --no-wait]}
        resources:
          {{- toYaml .Values.postgres.resources | nindent 10 }}
        {{- include "twiceshy.container" . | nindent 8 }}
{{- end }}
