apiVersion: apps/v1
kind: Deployment
metadata: {{- include "requeen.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # A replica that cannot start must not replace one that runs.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- include "requeen.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "requeen.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "requeen.name" . }}
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ include "requeen.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --worker-pull-policy={{ .Values.image.pullPolicy }}
            - --lease={{ include "requeen.name" . }}
            {{- with .Values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
          env:
            - name: REQUEEN_WORKER_IMAGE
              value: {{ include "requeen.image" . | quote }}
            - name: REQUEEN_POD_NAME
              valueFrom:
                fieldRef: {apiVersion: v1, fieldPath: metadata.name}
            - name: RUST_LOG
              value: {{ .Values.logLevel | quote }}
          ports:
            - {name: metrics, containerPort: 8080, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "requeen.selector" . | nindent 14 }}
      {{- end }}
