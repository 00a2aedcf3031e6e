---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: replicationpolicies.requeen.dev
spec:
  group: requeen.dev
  names:
    categories:
    - requeen
    kind: ReplicationPolicy
    plural: replicationpolicies
    singular: replicationpolicy
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.database
      name: Database
      type: string
    - jsonPath: .status.size.databases
      name: Databases
      type: integer
    - jsonPath: .status.primary
      name: Primary
      type: string
    - jsonPath: .status.standby
      name: Standby
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.completeAsOf
      name: Recovery point
      type: date
    - jsonPath: .status.unprotected.count
      name: Unprotected
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.uncovered.count
      name: Uncovered
      priority: 1
      type: integer
    - jsonPath: .status.nextSyncTime
      name: Next
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Keeps a standby copy of Hive databases at a second site.
        properties:
          spec:
            description: Keeps a standby copy of Hive databases, metadata and files, at a second site.
            properties:
              adopt:
                description: Takes over a standby database that already has tables, copying only what differs.
                nullable: true
                type: boolean
              database:
                description: The one database to replicate. Give this or `databases`. Cannot change.
                maxLength: 128
                minLength: 1
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: cannot change; create another policy for another database
                  rule: self == oldSelf
              databases:
                description: The databases to replicate and fail over as one group. `{}` is all. A table's name is then `DATABASE.TABLE`.
                nullable: true
                properties:
                  exclude:
                    description: A regular expression for databases to leave out. It wins over `include`.
                    minLength: 1
                    nullable: true
                    type: string
                  group:
                    description: 'Names the group''s record at the sites. Default: the policy''s name. Cannot change.'
                    maxLength: 200
                    minLength: 1
                    nullable: true
                    type: string
                  include:
                    description: 'A regular expression that a database''s whole name must match, in any letter case. Default: all.'
                    minLength: 1
                    nullable: true
                    type: string
                type: object
                x-kubernetes-validations:
                - message: group cannot change, because the sites' records are kept under it
                  rule: 'has(self.group) ? has(oldSelf.group) && self.group == oldSelf.group : !has(oldSelf.group)'
              deletes:
                description: Guards on what a cycle removes from the standby.
                nullable: true
                properties:
                  allow:
                    description: A regular expression for the whole names of tables whose losses are routine, and never wait for approval.
                    nullable: true
                    type: string
                  maxFiles:
                    description: How many files one table may lose without approval. By default it waits when a table, or the database, loses more than 50, more than half, and most of its bytes.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxPartitions:
                    description: How many partitions one table may lose without approval. By default it waits at more than 50 and more than half.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  maxTables:
                    description: How many tables a cycle may drop without approval. By default it waits at more than 10 and more than half.
                    format: uint32
                    minimum: 0.0
                    nullable: true
                    type: integer
                  trashRetention:
                    description: 'How long removed files and definitions stay recoverable. Default: 72h.'
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
                type: object
              files:
                description: How files are copied.
                nullable: true
                properties:
                  maxBytesPerSecond:
                    description: 'Limits the rate at which files are read from the primary, by all workers together. Default, or 0: no limit.'
                    nullable: true
                    x-kubernetes-int-or-string: true
                  memory:
                    description: 'What a worker may hold of files'' contents, from 16Mi to 64Gi. Its pod requests 64Mi more. Default: 192Mi.'
                    nullable: true
                    x-kubernetes-int-or-string: true
                  mode:
                    description: '`Copy` (default), or `None` where something else copies the files.'
                    enum:
                    - Copy
                    - None
                    - null
                    nullable: true
                    type: string
                  parallelism:
                    description: 'Copies and listings in flight, from 1 to 256. Default: 64.'
                    format: uint32
                    maximum: 256.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                  workers:
                    description: 'The most pods that share a large copy, from 1 to 32. Default: 1.'
                    format: uint32
                    maximum: 32.0
                    minimum: 1.0
                    nullable: true
                    type: integer
                type: object
              grants:
                description: '`None` (default), or `Copy` for the metastore''s own privileges and roles. Ranger''s and Lake Formation''s policies are never copied.'
                enum:
                - None
                - Copy
                - null
                nullable: true
                type: string
              initialPrimary:
                description: The site that holds the data at first. Only used until the sites have a record.
                maxLength: 63
                type: string
              lockTimeout:
                description: 'How long a lock outlives its last heartbeat. At least 2s. Default: 1m.'
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
                - message: must be at least 2s
                  rule: '!self.matches(''^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$'') || duration(self) >= duration(''2s'')'
              materializedViews:
                description: When materialized views are rebuilt.
                nullable: true
                properties:
                  rebuild:
                    description: Never (the default), or AfterFailover, which needs `hiveServer2` at both sites.
                    enum:
                    - Never
                    - AfterFailover
                    - null
                    nullable: true
                    type: string
                type: object
              migration:
                description: Turns on the strict-managed migration rule.
                nullable: true
                properties:
                  allowConversion:
                    description: Lets a table change between managed and external.
                    nullable: true
                    type: boolean
                  owner:
                    description: 'A managed table outside the warehouse whose directory has another owner becomes external at the standby. Default: hive.'
                    nullable: true
                    type: string
                type: object
              pod:
                description: Settings for the pods that run the dump and the load. The command line ignores them.
                nullable: true
                properties:
                  affinity:
                    description: As in a pod.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Added to each pod's annotations.
                    nullable: true
                    type: object
                  env:
                    description: As in a container. A variable that the operator sets cannot be replaced.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  imagePullSecrets:
                    description: As in a pod.
                    items:
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Added to each pod's labels.
                    nullable: true
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a pod.
                    nullable: true
                    type: object
                  resources:
                    description: 'As in a container. Default: requests of 100m CPU and 128Mi of memory, and no limits. A policy''s workers request `files.memory` and 64Mi more.'
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: 'As in a pod. Default: the image''s user (65532), `runAsNonRoot` and the RuntimeDefault seccomp profile.'
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: As in a pod. Its Kubernetes token is mounted only in the hooks of a FailoverRequest that names it.
                    nullable: true
                    type: string
                  tolerations:
                    description: As in a pod.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    nullable: true
                    type: array
                  volumeMounts:
                    description: As in a container. Mount a `file:` root at the path that its metastore uses.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    nullable: true
                    type: array
                  volumes:
                    description: As in a pod.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                type: object
              recoveryPointObjective:
                description: 'How old the recovery point may grow before the alert fires. Default: until an hour after the next cycle is due.'
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
              scanInterval:
                description: 'How often continuous mode compares everything. In between it follows events. Default: 1m, or longer if that would average over 10 listings a second and `recoveryPointObjective` allows it.'
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
              schedule:
                description: A five-field cron line, or `continuous`. Without one, a cycle runs once and then on request.
                maxLength: 256
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a cron line of five fields, such as '*/5 * * * *', or continuous
                  rule: self == 'continuous' || self.matches(r'^\s*(@\w+|\S+(\s+\S+){4})\s*$')
              sites:
                description: Exactly two sites.
                items:
                  description: A catalog and the storage that its tables use.
                  properties:
                    azure:
                      description: How to reach Azure storage. Required when a root is there.
                      nullable: true
                      properties:
                        credentialsSecretRef:
                          description: A Secret with the key AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN.
                          nullable: true
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        endpoint:
                          description: 'The URL of the account''s Blob service. Default: https://ACCOUNT.blob.DOMAIN, from the roots'' URIs.'
                          maxLength: 512
                          nullable: true
                          type: string
                          x-kubernetes-validations:
                          - message: must be written http://host:port or https://host:port
                            rule: self.matches('^https?://[^/]')
                        workloadIdentity:
                          description: Uses the pod's own cloud identity, in place of a Secret.
                          nullable: true
                          type: boolean
                      type: object
                      x-kubernetes-validations:
                      - message: 'needs either credentialsSecretRef or workloadIdentity: true'
                        rule: has(self.credentialsSecretRef) != (has(self.workloadIdentity) && self.workloadIdentity)
                    database:
                      description: 'The database''s name at this site. Default: `spec.database`. Not allowed with `spec.databases`.'
                      nullable: true
                      type: string
                    externalWarehouse:
                      description: The root of external tables. Locations under no named root also go here.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be an s3a://, s3://, hdfs://, abfss://, gs:// or file:/ URI
                        rule: self.matches('^((s3a?|hdfs|abfss?|wasbs?|gs)://[^/]|file:/)')
                    gcs:
                      description: How to reach Google Cloud Storage. Required when a root is there.
                      nullable: true
                      properties:
                        credentialsSecretRef:
                          description: A Secret whose key service-account.json is a service account's key.
                          nullable: true
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        endpoint:
                          description: 'The URL of a private endpoint for the XML API. Default: Google''s public one.'
                          maxLength: 512
                          nullable: true
                          type: string
                          x-kubernetes-validations:
                          - message: must be written http://host:port or https://host:port
                            rule: self.matches('^https?://[^/]')
                        workloadIdentity:
                          description: Uses the pod's own cloud identity, in place of a Secret.
                          nullable: true
                          type: boolean
                      type: object
                      x-kubernetes-validations:
                      - message: 'needs either credentialsSecretRef or workloadIdentity: true'
                        rule: has(self.credentialsSecretRef) != (has(self.workloadIdentity) && self.workloadIdentity)
                    glue:
                      description: How to reach the AWS Glue Data Catalog.
                      nullable: true
                      properties:
                        catalogId:
                          description: 'The id of the account whose catalog it is. Default: the caller''s.'
                          nullable: true
                          type: string
                        credentialsSecretRef:
                          description: A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and perhaps AWS_SESSION_TOKEN.
                          nullable: true
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        endpoint:
                          description: '`http(s)://host:port`, as for a VPC endpoint. Default: the region''s.'
                          maxLength: 512
                          nullable: true
                          type: string
                          x-kubernetes-validations:
                          - message: must be written http://host:port or https://host:port
                            rule: self.matches('^https?://[^/]')
                        region:
                          description: Such as eu-west-1.
                          type: string
                        workloadIdentity:
                          description: Uses the pod's own cloud identity, in place of a Secret.
                          nullable: true
                          type: boolean
                      required:
                      - region
                      type: object
                      x-kubernetes-validations:
                      - message: 'needs either credentialsSecretRef or workloadIdentity: true'
                        rule: has(self.credentialsSecretRef) != (has(self.workloadIdentity) && self.workloadIdentity)
                    hdfs:
                      description: How to reach HDFS.
                      nullable: true
                      properties:
                        configMapRef:
                          description: A ConfigMap with the key hdfs-site.xml, and perhaps core-site.xml. Needed for a name service, and for Kerberos.
                          nullable: true
                          properties:
                            name:
                              description: The ConfigMap's name.
                              type: string
                          required:
                          - name
                          type: object
                        keepOwners:
                          description: 'Gives what is copied here from HDFS the owner, group and mode of its source, which takes a superuser. Default: true.'
                          nullable: true
                          type: boolean
                        user:
                          description: 'The user to act as, where there is no Kerberos. Default: `metastore.user`, or hive.'
                          nullable: true
                          type: string
                      type: object
                    hiveServer2:
                      description: How to reach HiveServer2. Needed only to rebuild materialized views.
                      nullable: true
                      properties:
                        auth:
                          description: |-
                            Plain (SASL PLAIN, the default) suits a server whose authentication is NONE, LDAP or CUSTOM. None suits NOSASL.
                            Kerberos logs in as the site's `kerberos.principal`.
                          enum:
                          - Plain
                          - None
                          - Kerberos
                          - null
                          nullable: true
                          type: string
                        credentialsSecretRef:
                          description: 'A Secret in this namespace with the keys username and password. Default: `metastore.user` or hive, and no password.'
                          nullable: true
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        servicePrincipal:
                          description: 'For Kerberos: the server''s principal, in which _HOST stands for the URI''s host. Default: hive/_HOST in the client''s realm.'
                          nullable: true
                          type: string
                        tls:
                          description: Turns on TLS, even as `{}`.
                          nullable: true
                          properties:
                            caSecretRef:
                              description: 'A Secret whose key ca.crt has the authorities to trust, in PEM. Default: the system''s.'
                              nullable: true
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                            certificateSecretRef:
                              description: A Secret with the keys tls.crt and tls.key, for a server that asks for a client certificate.
                              nullable: true
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                            serverName:
                              description: 'The name that the server''s certificate must have. Default: the host that is connected to.'
                              nullable: true
                              type: string
                          type: object
                        uri:
                          description: '`thrift://host:port` of its binary transport.'
                          maxLength: 512
                          type: string
                      required:
                      - uri
                      type: object
                      x-kubernetes-validations:
                      - message: credentialsSecretRef needs auth Plain
                        rule: '!has(self.credentialsSecretRef) || !has(self.auth) || self.auth == ''Plain'''
                      - message: servicePrincipal needs auth Kerberos
                        rule: '!has(self.servicePrincipal) || (has(self.auth) && self.auth == ''Kerberos'')'
                    icebergRest:
                      description: How to reach the Iceberg REST catalog.
                      nullable: true
                      properties:
                        auth:
                          description: 'How to log in. Default: not at all.'
                          nullable: true
                          properties:
                            bearerTokenSecretRef:
                              description: A Secret whose key token is sent with each request.
                              nullable: true
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                            oauth2:
                              description: Fetches and renews tokens with a client's credentials.
                              nullable: true
                              properties:
                                credentialsSecretRef:
                                  description: A Secret with the keys client-id and client-secret.
                                  properties:
                                    name:
                                      description: The Secret's name.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                scope:
                                  description: 'Default: catalog.'
                                  nullable: true
                                  type: string
                                tokenUri:
                                  description: Where tokens are issued.
                                  maxLength: 512
                                  type: string
                                  x-kubernetes-validations:
                                  - message: must be written http://host:port or https://host:port
                                    rule: self.matches('^https?://[^/]')
                              required:
                              - credentialsSecretRef
                              - tokenUri
                              type: object
                            sigv4:
                              description: Signs each request as AWS asks.
                              nullable: true
                              properties:
                                credentialsSecretRef:
                                  description: A Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and perhaps AWS_SESSION_TOKEN.
                                  nullable: true
                                  properties:
                                    name:
                                      description: The Secret's name.
                                      type: string
                                  required:
                                  - name
                                  type: object
                                region:
                                  description: Such as eu-west-1.
                                  type: string
                                signingName:
                                  description: 'The service that requests are signed for, such as s3tables. Default: execute-api.'
                                  nullable: true
                                  type: string
                                workloadIdentity:
                                  description: Uses the pod's own cloud identity, in place of a Secret.
                                  nullable: true
                                  type: boolean
                              required:
                              - region
                              type: object
                              x-kubernetes-validations:
                              - message: 'needs either credentialsSecretRef or workloadIdentity: true'
                                rule: has(self.credentialsSecretRef) != (has(self.workloadIdentity) && self.workloadIdentity)
                          type: object
                          x-kubernetes-validations:
                          - message: give exactly one of bearerTokenSecretRef, oauth2 and sigv4
                            rule: '[has(self.bearerTokenSecretRef), has(self.oauth2), has(self.sigv4)].exists_one(given, given)'
                        prefix:
                          description: What follows `/v1/` in each path, for a server that does not tell it.
                          nullable: true
                          type: string
                        tls:
                          description: For a certificate from a private authority. A server is always verified.
                          nullable: true
                          properties:
                            caSecretRef:
                              description: A Secret whose key ca.crt has the authorities to trust, in PEM, in place of the system's.
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - caSecretRef
                          type: object
                        uri:
                          description: '`http(s)://host:port/path`, without the `/v1` that follows it.'
                          maxLength: 512
                          type: string
                          x-kubernetes-validations:
                          - message: must be written http://host:port or https://host:port
                            rule: self.matches('^https?://[^/]')
                        warehouse:
                          description: Which of the server's warehouses is meant.
                          nullable: true
                          type: string
                      required:
                      - uri
                      type: object
                    kerberos:
                      description: Who Requeen is to those of the metastore, HiveServer2 and HDFS that use Kerberos.
                      nullable: true
                      properties:
                        configMapRef:
                          description: 'A ConfigMap with the key krb5.conf. Default: the system''s; the image has none, so DNS must name the KDCs.'
                          nullable: true
                          properties:
                            name:
                              description: The ConfigMap's name.
                              type: string
                          required:
                          - name
                          type: object
                        keytabSecretRef:
                          description: A Secret whose key keytab has that principal's keys.
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        principal:
                          description: Such as requeen@EXAMPLE.COM.
                          maxLength: 512
                          type: string
                          x-kubernetes-validations:
                          - message: must be written name@REALM
                            rule: self.matches('^[^@ ]+@[^@ ]+$')
                      required:
                      - keytabSecretRef
                      - principal
                      type: object
                    locations:
                      description: Further named roots. Each maps to the root of the same name at the other site; one with no twin only permits reading.
                      items:
                        properties:
                          name:
                            description: 'Pairs this root with the other site''s: a DNS label.'
                            maxLength: 63
                            type: string
                            x-kubernetes-validations:
                            - message: 'must be a DNS label: lower-case letters, digits and hyphens'
                              rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                          uri:
                            description: The root's URI at this site.
                            maxLength: 1024
                            type: string
                            x-kubernetes-validations:
                            - message: must be an s3a://, s3://, hdfs://, abfss://, gs:// or file:/ URI
                              rule: self.matches('^((s3a?|hdfs|abfss?|wasbs?|gs)://[^/]|file:/)')
                        required:
                        - name
                        - uri
                        type: object
                      maxItems: 64
                      nullable: true
                      type: array
                    metastore:
                      description: How to reach the Hive metastore. A site has exactly one of this, `glue` and `icebergRest`.
                      nullable: true
                      properties:
                        auth:
                          description: 'How to log in. Default: not at all.'
                          nullable: true
                          properties:
                            bearerTokenSecretRef:
                              description: A Secret whose key token is sent over the HTTP transport.
                              nullable: true
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                            kerberos:
                              description: Logs in as the site's `kerberos.principal`, even as `{}`.
                              nullable: true
                              properties:
                                servicePrincipal:
                                  description: 'The server''s principal, in which _HOST stands for the URI''s host. Default: hive/_HOST in the client''s realm.'
                                  nullable: true
                                  type: string
                              type: object
                          type: object
                        catalog:
                          description: 'One of the metastore''s own catalogs, such as spark. Default: the server''s.'
                          nullable: true
                          type: string
                        framed:
                          description: For a server with metastore.thrift.framed.transport.enabled.
                          nullable: true
                          type: boolean
                        protocol:
                          description: Binary (the default), or Compact for a server with metastore.thrift.compact.protocol.enabled.
                          enum:
                          - Binary
                          - Compact
                          - null
                          nullable: true
                          type: string
                        tls:
                          description: Turns on TLS, even as `{}`.
                          nullable: true
                          properties:
                            caSecretRef:
                              description: 'A Secret whose key ca.crt has the authorities to trust, in PEM. Default: the system''s.'
                              nullable: true
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                            certificateSecretRef:
                              description: A Secret with the keys tls.crt and tls.key, for a server that asks for a client certificate.
                              nullable: true
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                            serverName:
                              description: 'The name that the server''s certificate must have. Default: the host that is connected to.'
                              nullable: true
                              type: string
                          type: object
                        uris:
                          description: '`thrift://host:port` of each instance, tried in order; or `http(s)://host:port/path` for the HTTP transport.'
                          items:
                            maxLength: 512
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                          x-kubernetes-validations:
                          - message: each must be written thrift://host:port, http://host:port/path or https://host:port/path, and all alike
                            rule: '[''thrift://'', ''http://'', ''https://''].exists(scheme, self.all(uri, uri.startsWith(scheme)))'
                        user:
                          description: 'The user that the metastore acts as for file operations. Default: the metastore''s own; over HTTP, hive.'
                          nullable: true
                          type: string
                      required:
                      - uris
                      type: object
                      x-kubernetes-validations:
                      - message: auth takes either kerberos, with thrift URIs, or bearerTokenSecretRef, with http(s) URIs
                        rule: '!has(self.auth) || (has(self.auth.kerberos) ? !has(self.auth.bearerTokenSecretRef) && self.uris.all(uri, uri.startsWith(''thrift:'')) : has(self.auth.bearerTokenSecretRef) && self.uris.all(uri, uri.startsWith(''http'')))'
                      - message: the login in auth decides the user; remove user
                        rule: '!has(self.auth) || !has(self.user)'
                      - message: framed goes with neither HTTP nor Kerberos
                        rule: '!has(self.framed) || !self.framed || (!has(self.auth) && self.uris.all(uri, uri.startsWith(''thrift:'')))'
                      - message: tls is set, but http has none; write https
                        rule: '!has(self.tls) || !self.uris.all(uri, uri.startsWith(''http:''))'
                    name:
                      description: 'Names the site in status and in the site records: a DNS label. Cannot change.'
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: 'must be a DNS label: lower-case letters, digits and hyphens'
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    replicationDir:
                      description: Where Requeen keeps its record, dumps, inventory and trash. Cannot change.
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be an s3a://, s3://, hdfs://, abfss://, gs:// or file:/ URI
                        rule: self.matches('^((s3a?|hdfs|abfss?|wasbs?|gs)://[^/]|file:/)')
                    s3:
                      description: How to reach S3. Required when a root is on S3.
                      nullable: true
                      properties:
                        credentialsSecretRef:
                          description: A Secret in this namespace with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and perhaps AWS_SESSION_TOKEN.
                          nullable: true
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        encryption:
                          description: 'Server-side encryption of all that Requeen writes. Default: the bucket''s.'
                          nullable: true
                          properties:
                            algorithm:
                              description: SSE-S3, with keys that the store manages, or SSE-KMS.
                              enum:
                              - SSE-S3
                              - SSE-KMS
                              type: string
                            kmsKeyId:
                              description: 'For SSE-KMS. Default: the account''s key for S3.'
                              nullable: true
                              type: string
                          required:
                          - algorithm
                          type: object
                          x-kubernetes-validations:
                          - message: kmsKeyId needs the algorithm SSE-KMS
                            rule: '!has(self.kmsKeyId) || self.algorithm == ''SSE-KMS'''
                        endpoint:
                          description: '`http(s)://host:port` of an S3-compatible server, addressed by path. Default: AWS.'
                          maxLength: 512
                          nullable: true
                          type: string
                          x-kubernetes-validations:
                          - message: must be written http://host:port or https://host:port
                            rule: self.matches('^https?://[^/]')
                        region:
                          description: 'Default: us-east-1.'
                          nullable: true
                          type: string
                        requesterPays:
                          description: 'Agrees to pay for the requests, as a Requester Pays bucket demands. Default: false.'
                          nullable: true
                          type: boolean
                        tls:
                          description: For an `https` endpoint whose certificate is from a private authority. A server is always verified.
                          nullable: true
                          properties:
                            caSecretRef:
                              description: A Secret whose key ca.crt has the authorities to trust, in PEM, in place of the system's.
                              properties:
                                name:
                                  description: The Secret's name.
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - caSecretRef
                          type: object
                        workloadIdentity:
                          description: Uses the pod's own cloud identity, in place of a Secret.
                          nullable: true
                          type: boolean
                      type: object
                      x-kubernetes-validations:
                      - message: 'needs either credentialsSecretRef or workloadIdentity: true'
                        rule: has(self.credentialsSecretRef) != (has(self.workloadIdentity) && self.workloadIdentity)
                      - message: tls needs an https endpoint
                        rule: '!has(self.tls) || !has(self.endpoint) || self.endpoint.startsWith(''https:'')'
                    warehouse:
                      description: 'The root of managed tables: an `s3a`, `s3`, `hdfs`, `abfss`, `gs` or `file` URI.'
                      maxLength: 1024
                      type: string
                      x-kubernetes-validations:
                      - message: must be an s3a://, s3://, hdfs://, abfss://, gs:// or file:/ URI
                        rule: self.matches('^((s3a?|hdfs|abfss?|wasbs?|gs)://[^/]|file:/)')
                  required:
                  - externalWarehouse
                  - name
                  - replicationDir
                  - warehouse
                  type: object
                  x-kubernetes-validations:
                  - message: s3 is required, because a root of this site is on S3
                    rule: has(self.s3) || !(self.warehouse.startsWith('s3') || self.externalWarehouse.startsWith('s3') || self.replicationDir.startsWith('s3'))
                  - message: azure is required, because a root of this site is on Azure
                    rule: has(self.azure) || !(self.warehouse.startsWith('abfs') || self.warehouse.startsWith('wasb') || self.externalWarehouse.startsWith('abfs') || self.externalWarehouse.startsWith('wasb') || self.replicationDir.startsWith('abfs') || self.replicationDir.startsWith('wasb'))
                  - message: gcs is required, because a root of this site is on GCS
                    rule: has(self.gcs) || !(self.warehouse.startsWith('gs') || self.externalWarehouse.startsWith('gs') || self.replicationDir.startsWith('gs'))
                  - message: replicationDir overlaps warehouse or externalWarehouse; give it a directory of its own
                    rule: '!((self.replicationDir + ''/'').startsWith(self.warehouse + ''/'') || self.warehouse.startsWith(self.replicationDir + ''/'') || (self.replicationDir + ''/'').startsWith(self.externalWarehouse + ''/'') || self.externalWarehouse.startsWith(self.replicationDir + ''/''))'
                  - message: give exactly one of metastore, glue and icebergRest
                    rule: '[has(self.metastore), has(self.glue), has(self.icebergRest)].exists_one(given, given)'
                  - message: kerberos is required, because a server of this site uses it
                    rule: has(self.kerberos) || !((has(self.metastore) && has(self.metastore.auth) && has(self.metastore.auth.kerberos)) || (has(self.hiveServer2) && has(self.hiveServer2.auth) && self.hiveServer2.auth == 'Kerberos'))
                maxItems: 2
                minItems: 2
                type: array
                x-kubernetes-validations:
                - message: the two sites need different names
                  rule: size(self) != 2 || self[0].name != self[1].name
                - message: a site's name and replicationDir cannot change, because its record is kept under them
                  rule: oldSelf.all(old, self.exists(s, s.name == old.name && s.replicationDir == old.replicationDir))
              suspend:
                description: Starts no new cycle while true. A running cycle finishes, but continuous mode stops at once.
                nullable: true
                type: boolean
              tables:
                description: 'Which tables are replicated. Default: all.'
                nullable: true
                properties:
                  exclude:
                    description: A regular expression for tables to leave out. It wins over `include`.
                    nullable: true
                    type: string
                  include:
                    description: A regular expression that a table's whole name must match, in any letter case.
                    nullable: true
                    type: string
                type: object
              timeZone:
                description: 'The IANA time zone of `schedule`. Default: UTC.'
                nullable: true
                type: string
              trust:
                description: What is harmless, though Requeen cannot tell that and would list its table as unprotected.
                nullable: true
                properties:
                  inputFormats:
                    description: A regular expression for the whole class names of input formats that read just the files in their directory.
                    nullable: true
                    type: string
                  properties:
                    description: A regular expression for the whole names of properties whose places no engine follows.
                    nullable: true
                    type: string
                type: object
            required:
            - initialPrimary
            - sites
            type: object
            x-kubernetes-validations:
            - message: initialPrimary must be the name of a site
              rule: self.sites.exists(s, s.name == self.initialPrimary)
            - message: give exactly one of database and databases
              rule: has(self.database) != has(self.databases)
            - message: database and databases cannot take each other's place; create another policy, which takes the database over
              rule: has(self.databases) == has(oldSelf.databases)
            - message: sites[].database cannot be used with databases, since each database keeps its name
              rule: '!has(self.databases) || self.sites.all(s, !has(s.database))'
          status:
            default:
              observedGeneration: -1
            description: A view of the sites' records, as the last step reported them, and of the cycle in progress.
            nullable: true
            properties:
              approval:
                description: A step that could destroy data and waits for consent.
                nullable: true
                properties:
                  reason:
                    description: What would be done, and why that needs consent.
                    type: string
                  token:
                    description: The value for the annotation `requeen.dev/approve`, or for `--approve`.
                    type: string
                required:
                - reason
                - token
                type: object
              completeAsOf:
                description: 'The recovery point: all that the primary held then is at the standby, except what `unprotected` lists.'
                format: date-time
                nullable: true
                type: string
              conditions:
                description: Ready, Reconciling, Stalled and FailoverReady.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cycle:
                description: The operator's notes on the running or last cycle. Its fields may change between releases.
                nullable: true
                properties:
                  copyJob:
                    description: The Job whose workers have copied the dump's files. They have ended, and still hold the lock.
                    nullable: true
                    type: string
                  leftOver:
                    default: false
                    description: The dump was left over from an earlier cycle, so its load does not serve the request.
                    type: boolean
                  repeats:
                    default: 0
                    description: Cycles in a row that asked for another at once.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  request:
                    default:
                      generation: 0
                    description: What the policy asked for at that time.
                    properties:
                      approve:
                        description: The annotation `requeen.dev/approve`.
                        nullable: true
                        type: string
                      failover:
                        description: The UID of the last FailoverRequest that ended.
                        nullable: true
                        type: string
                      generation:
                        default: 0
                        description: The policy's generation.
                        format: int64
                        type: integer
                      syncNow:
                        description: The annotation `requeen.dev/sync-now`.
                        nullable: true
                        type: string
                    type: object
                  retries:
                    default: 0
                    description: Cycles in a row that failed, or found the lock held.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  retryTime:
                    description: When another cycle is due, whatever the schedule says.
                    format: date-time
                    nullable: true
                    type: string
                  startTime:
                    description: When the cycle was started.
                    format: date-time
                    nullable: true
                    type: string
                  step:
                    description: The step that is running. Absent once the cycle has ended.
                    nullable: true
                    properties:
                      action:
                        description: Dump, Copy, Load or Follow.
                        enum:
                        - Dump
                        - Copy
                        - Load
                        - Follow
                        type: string
                      generation:
                        description: The generation that the Job is built from.
                        format: int64
                        type: integer
                      job:
                        description: The Job that runs it.
                        type: string
                      startTime:
                        description: When the step was decided on.
                        format: date-time
                        type: string
                    required:
                    - action
                    - generation
                    - job
                    - startTime
                    type: object
                type: object
              epoch:
                description: Starts at 1 and rises with each promotion.
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              failoverRequest:
                description: The failover that is in progress. Cycles are skipped until it ends.
                nullable: true
                type: string
              following:
                description: 'In continuous mode: how closely events are followed.'
                nullable: true
                properties:
                  bytesCopied:
                    default: 0
                    description: Bytes that this worker has copied.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  eventId:
                    description: Every event up to this one is applied. Absent where the primary keeps no log.
                    format: int64
                    nullable: true
                    type: integer
                  eventLagSeconds:
                    description: Every event that is older than this is applied. Writes that leave no event count only for `completeAsOf`.
                    format: uint64
                    minimum: 0.0
                    nullable: true
                    type: integer
                  filesCopied:
                    default: 0
                    description: Files that this worker has copied.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  scanIntervalSeconds:
                    description: The time from the start of one scan of everything to the start of the next.
                    format: uint64
                    minimum: 0.0
                    nullable: true
                    type: integer
                type: object
              lastDump:
                description: The last finished dump.
                nullable: true
                properties:
                  bytesCopied:
                    default: 0
                    description: Bytes copied from the primary.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  completionTime:
                    description: When the dump was finished.
                    format: date-time
                    type: string
                  filesCopied:
                    default: 0
                    description: Files copied from the primary.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesMoved:
                    default: 0
                    description: Files moved within the standby, after a rename.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesRemoved:
                    default: 0
                    description: Files put in the trash or in quarantine.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  functionsChanged:
                    default: 0
                    description: Functions created, altered or dropped.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  location:
                    description: The dump's directory at the standby.
                    type: string
                  number:
                    description: Counts up from 1.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  partitionsAdded:
                    default: 0
                    description: Partitions added.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  partitionsAltered:
                    default: 0
                    description: Partitions altered.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  partitionsDropped:
                    default: 0
                    description: Partitions dropped.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  startTime:
                    description: When the comparison began.
                    format: date-time
                    type: string
                  tablesAltered:
                    default: 0
                    description: Tables and views altered.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesCreated:
                    default: 0
                    description: Tables and views created.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesDropped:
                    default: 0
                    description: Tables and views dropped.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesRenamed:
                    default: 0
                    description: Tables and views renamed.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - completionTime
                - location
                - number
                - startTime
                type: object
              lastEventId:
                description: The primary's notification id at `completeAsOf`. Absent where it keeps no log.
                format: int64
                nullable: true
                type: integer
              lastHandledSyncNow:
                description: The value of the annotation `requeen.dev/sync-now`, once a comparison that began after it has been loaded.
                nullable: true
                type: string
              lastLoad:
                description: The last finished load.
                nullable: true
                properties:
                  bytesCopied:
                    default: 0
                    description: Bytes copied from the primary.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  completionTime:
                    description: When the load was finished.
                    format: date-time
                    type: string
                  filesCopied:
                    default: 0
                    description: Files copied from the primary.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesMoved:
                    default: 0
                    description: Files moved within the standby, after a rename.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesRemoved:
                    default: 0
                    description: Files put in the trash or in quarantine.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  functionsChanged:
                    default: 0
                    description: Functions created, altered or dropped.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  number:
                    description: The number of the dump that was loaded.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  partitionsAdded:
                    default: 0
                    description: Partitions added.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  partitionsAltered:
                    default: 0
                    description: Partitions altered.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  partitionsDropped:
                    default: 0
                    description: Partitions dropped.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  startTime:
                    description: When the load, or its last attempt, began.
                    format: date-time
                    type: string
                  tablesAltered:
                    default: 0
                    description: Tables and views altered.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesCreated:
                    default: 0
                    description: Tables and views created.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesDropped:
                    default: 0
                    description: Tables and views dropped.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesRenamed:
                    default: 0
                    description: Tables and views renamed.
                    format: uint64
                    minimum: 0.0
                    type: integer
                required:
                - completionTime
                - number
                - startTime
                type: object
              lockCounts:
                description: What has happened to the locks at both sites, since they were paired.
                nullable: true
                properties:
                  contended:
                    default: 0
                    description: Requests that found a lock held.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  expired:
                    default: 0
                    description: Locks that were removed because their holder had gone silent.
                    format: uint64
                    minimum: 0.0
                    type: integer
                type: object
              locks:
                description: The locks that are held.
                items:
                  properties:
                    ageSeconds:
                      description: Seconds since the last heartbeat, when it was read.
                      format: uint64
                      minimum: 0.0
                      type: integer
                    key:
                      description: The database or the group, or `database.table`.
                      type: string
                    owner:
                      description: 'The holder: a step''s `holder`, or a host and process.'
                      type: string
                    site:
                      description: The site that stores the lock.
                      type: string
                    state:
                      description: ACQUIRED, COMMIT_READY or EXPIRED.
                      type: string
                  required:
                  - ageSeconds
                  - key
                  - owner
                  - site
                  - state
                  type: object
                type: array
              nextSyncTime:
                description: When the next cycle starts, by the schedule or as a retry.
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                nullable: true
                type: integer
              phase:
                description: What the policy is doing, or how its last cycle ended.
                enum:
                - Pending
                - Dumping
                - Loading
                - Synced
                - Degraded
                - AwaitingApproval
                - FailingOver
                - Suspended
                - Failed
                - null
                nullable: true
                type: string
              pinned:
                description: The oldest recovery point that is pinned, because most of the data was replaced or removed after it.
                format: date-time
                nullable: true
                type: string
              primary:
                description: The site that applications write to.
                nullable: true
                type: string
              progress:
                description: How far the running step is, when its pod answers.
                nullable: true
                properties:
                  bytesDone:
                    default: 0
                    description: Bytes copied.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  bytesTotal:
                    default: 0
                    description: Bytes to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  failoverPhase:
                    description: How far the failover is that the step belongs to.
                    enum:
                    - Pending
                    - Fencing
                    - Draining
                    - FailoverReady
                    - Promoting
                    - Completed
                    - RollingBack
                    - RolledBack
                    - Failed
                    - null
                    nullable: true
                    type: string
                  filesDone:
                    default: 0
                    description: Files listed or copied in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesTotal:
                    default: 0
                    description: Files to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  stage:
                    default: ''
                    description: Connecting, Scanning, Copying, Publishing or Rebuilding.
                    type: string
                  tablesDone:
                    default: 0
                    description: Tables done in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesTotal:
                    default: 0
                    description: Tables in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                type: object
              size:
                description: How much the standby holds.
                nullable: true
                properties:
                  bytes:
                    default: 0
                    description: The size of those files.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  databases:
                    default: 0
                    description: How many databases there are.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  files:
                    default: 0
                    description: How many files they and the functions have.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  partitions:
                    default: 0
                    description: How many partitions they have.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tables:
                    default: 0
                    description: How many tables and views there are.
                    format: uint64
                    minimum: 0.0
                    type: integer
                type: object
              standby:
                description: The site that receives the copy.
                nullable: true
                type: string
              totals:
                description: Sums since the resource was created, from which the counters among the metrics are read.
                nullable: true
                properties:
                  bytesCopied:
                    default: 0
                    description: Bytes copied by finished loads.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesCopied:
                    default: 0
                    description: Files copied by finished loads.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  steps:
                    additionalProperties:
                      additionalProperties:
                        format: uint64
                        minimum: 0.0
                        type: integer
                      type: object
                    default: {}
                    description: How many steps have ended, by step and then by reason.
                    type: object
                type: object
              uncovered:
                description: The primary's databases that no policy with this `replicationDir` protects.
                nullable: true
                properties:
                  count:
                    default: 0
                    description: How many there are in all.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  excluded:
                    default: 0
                    description: How many of them `databases.exclude` leaves out on purpose.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  names:
                    default: []
                    description: The first of them. The excluded ones come last.
                    items:
                      type: string
                    type: array
                type: object
              unprotected:
                description: Objects that the standby does not hold at their current version.
                nullable: true
                properties:
                  count:
                    default: 0
                    description: How many there are in all.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  objects:
                    default: []
                    description: The first of them.
                    items:
                      properties:
                        name:
                          description: What it is about, such as a table, a function, a key or a node.
                          type: string
                        reason:
                          description: The cause, and the way out.
                          type: string
                      required:
                      - name
                      - reason
                      type: object
                    type: array
                type: object
              warnings:
                description: What is amiss though cycles go on, such as a metastore's filter or a database that no longer matches.
                items:
                  type: string
                type: array
            type: object
        required:
        - spec
        title: ReplicationPolicy
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: failoverrequests.requeen.dev
spec:
  group: requeen.dev
  names:
    categories:
    - requeen
    kind: FailoverRequest
    plural: failoverrequests
    singular: failoverrequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .spec.promote
      name: Promote
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.mode
      name: Mode
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Makes the standby of a ReplicationPolicy its primary, once.
        properties:
          spec:
            description: Makes the standby of a ReplicationPolicy its primary. A request runs once.
            properties:
              abort:
                description: Rolls back. Possible until the promotion commits.
                nullable: true
                type: boolean
              acceptDataLoss:
                description: Consents to a forced failover, or to a planned one that leaves unprotected objects behind.
                nullable: true
                type: boolean
              asOf:
                description: 'With Forced, promotes the standby as it was at this time: in RFC 3339, or an age such as `24h`. What came later goes to quarantine.'
                maxLength: 64
                minLength: 1
                nullable: true
                type: string
              expectedEpoch:
                description: The request is refused unless the policy is at this epoch.
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              hold:
                description: Waits at FailoverReady while true.
                nullable: true
                type: boolean
              hooks:
                description: Containers that run at three points. Each may run more than once.
                nullable: true
                properties:
                  fence:
                    description: Stops the applications that write to the primary. If it fails, so does the failover.
                    nullable: true
                    properties:
                      args:
                        description: As in a container.
                        items:
                          type: string
                        nullable: true
                        type: array
                      command:
                        description: As in a container.
                        items:
                          type: string
                        nullable: true
                        type: array
                      env:
                        description: As in a container.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      nullable: true
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        nullable: true
                        type: array
                      envFrom:
                        description: As in a container.
                        items:
                          properties:
                            configMapRef:
                              properties:
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              type: object
                            prefix:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              type: object
                          type: object
                        nullable: true
                        type: array
                      image:
                        description: The image to run.
                        type: string
                      imagePullPolicy:
                        description: As in a container.
                        nullable: true
                        type: string
                      name:
                        description: 'Default: the hook''s name.'
                        nullable: true
                        type: string
                      resources:
                        description: As in a container.
                        nullable: true
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      securityContext:
                        description: 'As in a container. Default: what the `restricted` Pod Security level asks for.'
                        nullable: true
                        properties:
                          allowPrivilegeEscalation:
                            type: boolean
                          appArmorProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          capabilities:
                            properties:
                              add:
                                items:
                                  type: string
                                type: array
                              drop:
                                items:
                                  type: string
                                type: array
                            type: object
                          privileged:
                            type: boolean
                          procMount:
                            type: string
                          readOnlyRootFilesystem:
                            type: boolean
                          runAsGroup:
                            format: int64
                            type: integer
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            format: int64
                            type: integer
                          seLinuxOptions:
                            properties:
                              level:
                                type: string
                              role:
                                type: string
                              type:
                                type: string
                              user:
                                type: string
                            type: object
                          seccompProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          windowsOptions:
                            properties:
                              gmsaCredentialSpec:
                                type: string
                              gmsaCredentialSpecName:
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
                                type: string
                            type: object
                        type: object
                      volumeMounts:
                        description: As in a container. The volumes are those of `pod`.
                        items:
                          properties:
                            mountPath:
                              type: string
                            mountPropagation:
                              type: string
                            name:
                              type: string
                            readOnly:
                              type: boolean
                            recursiveReadOnly:
                              type: string
                            subPath:
                              type: string
                            subPathExpr:
                              type: string
                          required:
                          - mountPath
                          - name
                          type: object
                        nullable: true
                        type: array
                      workingDir:
                        description: As in a container.
                        nullable: true
                        type: string
                    required:
                    - image
                    type: object
                  promoted:
                    description: Points them at the new primary.
                    nullable: true
                    properties:
                      args:
                        description: As in a container.
                        items:
                          type: string
                        nullable: true
                        type: array
                      command:
                        description: As in a container.
                        items:
                          type: string
                        nullable: true
                        type: array
                      env:
                        description: As in a container.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      nullable: true
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        nullable: true
                        type: array
                      envFrom:
                        description: As in a container.
                        items:
                          properties:
                            configMapRef:
                              properties:
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              type: object
                            prefix:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              type: object
                          type: object
                        nullable: true
                        type: array
                      image:
                        description: The image to run.
                        type: string
                      imagePullPolicy:
                        description: As in a container.
                        nullable: true
                        type: string
                      name:
                        description: 'Default: the hook''s name.'
                        nullable: true
                        type: string
                      resources:
                        description: As in a container.
                        nullable: true
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      securityContext:
                        description: 'As in a container. Default: what the `restricted` Pod Security level asks for.'
                        nullable: true
                        properties:
                          allowPrivilegeEscalation:
                            type: boolean
                          appArmorProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          capabilities:
                            properties:
                              add:
                                items:
                                  type: string
                                type: array
                              drop:
                                items:
                                  type: string
                                type: array
                            type: object
                          privileged:
                            type: boolean
                          procMount:
                            type: string
                          readOnlyRootFilesystem:
                            type: boolean
                          runAsGroup:
                            format: int64
                            type: integer
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            format: int64
                            type: integer
                          seLinuxOptions:
                            properties:
                              level:
                                type: string
                              role:
                                type: string
                              type:
                                type: string
                              user:
                                type: string
                            type: object
                          seccompProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          windowsOptions:
                            properties:
                              gmsaCredentialSpec:
                                type: string
                              gmsaCredentialSpecName:
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
                                type: string
                            type: object
                        type: object
                      volumeMounts:
                        description: As in a container. The volumes are those of `pod`.
                        items:
                          properties:
                            mountPath:
                              type: string
                            mountPropagation:
                              type: string
                            name:
                              type: string
                            readOnly:
                              type: boolean
                            recursiveReadOnly:
                              type: string
                            subPath:
                              type: string
                            subPathExpr:
                              type: string
                          required:
                          - mountPath
                          - name
                          type: object
                        nullable: true
                        type: array
                      workingDir:
                        description: As in a container.
                        nullable: true
                        type: string
                    required:
                    - image
                    type: object
                  timeout:
                    description: 'How long one run of a hook may take before it counts as failed. Default: 10m.'
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 90s, 1h30m or 72h
                      rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
                  unfence:
                    description: Starts them again, after a roll-back.
                    nullable: true
                    properties:
                      args:
                        description: As in a container.
                        items:
                          type: string
                        nullable: true
                        type: array
                      command:
                        description: As in a container.
                        items:
                          type: string
                        nullable: true
                        type: array
                      env:
                        description: As in a container.
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      nullable: true
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  - name
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        nullable: true
                        type: array
                      envFrom:
                        description: As in a container.
                        items:
                          properties:
                            configMapRef:
                              properties:
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              type: object
                            prefix:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - name
                              type: object
                          type: object
                        nullable: true
                        type: array
                      image:
                        description: The image to run.
                        type: string
                      imagePullPolicy:
                        description: As in a container.
                        nullable: true
                        type: string
                      name:
                        description: 'Default: the hook''s name.'
                        nullable: true
                        type: string
                      resources:
                        description: As in a container.
                        nullable: true
                        properties:
                          claims:
                            items:
                              properties:
                                name:
                                  type: string
                                request:
                                  type: string
                              required:
                              - name
                              type: object
                            type: array
                          limits:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                          requests:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                            type: object
                        type: object
                      securityContext:
                        description: 'As in a container. Default: what the `restricted` Pod Security level asks for.'
                        nullable: true
                        properties:
                          allowPrivilegeEscalation:
                            type: boolean
                          appArmorProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          capabilities:
                            properties:
                              add:
                                items:
                                  type: string
                                type: array
                              drop:
                                items:
                                  type: string
                                type: array
                            type: object
                          privileged:
                            type: boolean
                          procMount:
                            type: string
                          readOnlyRootFilesystem:
                            type: boolean
                          runAsGroup:
                            format: int64
                            type: integer
                          runAsNonRoot:
                            type: boolean
                          runAsUser:
                            format: int64
                            type: integer
                          seLinuxOptions:
                            properties:
                              level:
                                type: string
                              role:
                                type: string
                              type:
                                type: string
                              user:
                                type: string
                            type: object
                          seccompProfile:
                            properties:
                              localhostProfile:
                                type: string
                              type:
                                type: string
                            required:
                            - type
                            type: object
                          windowsOptions:
                            properties:
                              gmsaCredentialSpec:
                                type: string
                              gmsaCredentialSpecName:
                                type: string
                              hostProcess:
                                type: boolean
                              runAsUserName:
                                type: string
                            type: object
                        type: object
                      volumeMounts:
                        description: As in a container. The volumes are those of `pod`.
                        items:
                          properties:
                            mountPath:
                              type: string
                            mountPropagation:
                              type: string
                            name:
                              type: string
                            readOnly:
                              type: boolean
                            recursiveReadOnly:
                              type: string
                            subPath:
                              type: string
                            subPathExpr:
                              type: string
                          required:
                          - mountPath
                          - name
                          type: object
                        nullable: true
                        type: array
                      workingDir:
                        description: As in a container.
                        nullable: true
                        type: string
                    required:
                    - image
                    type: object
                type: object
              mode:
                description: Planned (the default) loses no write. Forced needs only the promoted site, `acceptDataLoss` and `expectedEpoch`.
                enum:
                - Planned
                - Forced
                - null
                nullable: true
                type: string
              pod:
                description: Settings for the pods of this request, hooks included. Each field defaults to the policy's.
                nullable: true
                properties:
                  affinity:
                    description: As in a pod.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Added to each pod's annotations.
                    nullable: true
                    type: object
                  env:
                    description: As in a container. A variable that the operator sets cannot be replaced.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  imagePullSecrets:
                    description: As in a pod.
                    items:
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Added to each pod's labels.
                    nullable: true
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a pod.
                    nullable: true
                    type: object
                  resources:
                    description: 'As in a container. Default: requests of 100m CPU and 128Mi of memory, and no limits. A policy''s workers request `files.memory` and 64Mi more.'
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: 'As in a pod. Default: the image''s user (65532), `runAsNonRoot` and the RuntimeDefault seccomp profile.'
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: As in a pod. Its Kubernetes token is mounted only in the hooks of a FailoverRequest that names it.
                    nullable: true
                    type: string
                  tolerations:
                    description: As in a pod.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    nullable: true
                    type: array
                  volumeMounts:
                    description: As in a container. Mount a `file:` root at the path that its metastore uses.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    nullable: true
                    type: array
                  volumes:
                    description: As in a pod.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                type: object
              policy:
                description: The ReplicationPolicy, in this namespace.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be the name of a ReplicationPolicy
                  rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
              promote:
                description: The site that is to become the primary.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: 'must be a DNS label: lower-case letters, digits and hyphens'
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
              quietPeriod:
                description: 'How long the primary must stay unchanged before the last copy. Default: 2s.'
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
              transactionGracePeriod:
                description: 'How long the database''s open transactions may finish before they are aborted. Default: 0s.'
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
            required:
            - policy
            - promote
            type: object
            x-kubernetes-validations:
            - message: 'Forced loses what the primary took after the recovery point; consent with acceptDataLoss: true'
              rule: '!has(self.mode) || self.mode != ''Forced'' || (has(self.acceptDataLoss) && self.acceptDataLoss)'
            - message: Forced needs expectedEpoch, so that an old request cannot fire again; see the policy's status.epoch
              rule: '!has(self.mode) || self.mode != ''Forced'' || has(self.expectedEpoch)'
            - message: asOf needs the mode Forced
              rule: '!(!has(self.mode) || self.mode != ''Forced'') || !has(self.asOf)'
            - message: acceptDataLoss cannot change, only hold and abort can; make another request
              rule: 'has(self.acceptDataLoss) ? has(oldSelf.acceptDataLoss) && self.acceptDataLoss == oldSelf.acceptDataLoss : !has(oldSelf.acceptDataLoss)'
            - message: asOf cannot change, only hold and abort can; make another request
              rule: 'has(self.asOf) ? has(oldSelf.asOf) && self.asOf == oldSelf.asOf : !has(oldSelf.asOf)'
            - message: expectedEpoch cannot change, only hold and abort can; make another request
              rule: 'has(self.expectedEpoch) ? has(oldSelf.expectedEpoch) && self.expectedEpoch == oldSelf.expectedEpoch : !has(oldSelf.expectedEpoch)'
            - message: hooks cannot change, only hold and abort can; make another request
              rule: 'has(self.hooks) ? has(oldSelf.hooks) && self.hooks == oldSelf.hooks : !has(oldSelf.hooks)'
            - message: mode cannot change, only hold and abort can; make another request
              rule: 'has(self.mode) ? has(oldSelf.mode) && self.mode == oldSelf.mode : !has(oldSelf.mode)'
            - message: pod cannot change, only hold and abort can; make another request
              rule: 'has(self.pod) ? has(oldSelf.pod) && self.pod == oldSelf.pod : !has(oldSelf.pod)'
            - message: policy cannot change, only hold and abort can; make another request
              rule: 'has(self.policy) ? has(oldSelf.policy) && self.policy == oldSelf.policy : !has(oldSelf.policy)'
            - message: promote cannot change, only hold and abort can; make another request
              rule: 'has(self.promote) ? has(oldSelf.promote) && self.promote == oldSelf.promote : !has(oldSelf.promote)'
            - message: quietPeriod cannot change, only hold and abort can; make another request
              rule: 'has(self.quietPeriod) ? has(oldSelf.quietPeriod) && self.quietPeriod == oldSelf.quietPeriod : !has(oldSelf.quietPeriod)'
            - message: transactionGracePeriod cannot change, only hold and abort can; make another request
              rule: 'has(self.transactionGracePeriod) ? has(oldSelf.transactionGracePeriod) && self.transactionGracePeriod == oldSelf.transactionGracePeriod : !has(oldSelf.transactionGracePeriod)'
          status:
            default:
              observedGeneration: -1
            description: A view of the sites' records, as the last step reported them.
            nullable: true
            properties:
              abortedTransactions:
                description: 'The transactions that were aborted: at most the first 100. `_failover_metadata` has all.'
                items:
                  format: int64
                  type: integer
                type: array
              approval:
                description: A load that could destroy data and waits for consent.
                nullable: true
                properties:
                  reason:
                    description: What would be done, and why that needs consent.
                    type: string
                  token:
                    description: The value for the annotation `requeen.dev/approve`, or for `--approve`.
                    type: string
                required:
                - reason
                - token
                type: object
              asOf:
                description: The earlier recovery point to which the standby was taken back.
                nullable: true
                type: string
              cause:
                description: Why the request failed, or was rolled back.
                nullable: true
                type: string
              completionTime:
                description: When the operator saw the request end. Nothing runs for it afterwards.
                format: date-time
                nullable: true
                type: string
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              cursorPoint:
                description: The primary's notification id after the first aborts. Absent where it keeps no log.
                format: int64
                nullable: true
                type: integer
              epoch:
                description: The epoch at that time.
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              failoverEventId:
                description: The primary's notification id when the last copy was read. Absent where it keeps no log.
                format: int64
                nullable: true
                type: integer
              failoverReady:
                default: false
                description: The last dump is marked `_failover_ready`, and loaded.
                type: boolean
              locks:
                description: The locks that the last step found held.
                items:
                  properties:
                    ageSeconds:
                      description: Seconds since the last heartbeat, when it was read.
                      format: uint64
                      minimum: 0.0
                      type: integer
                    key:
                      description: The database or the group, or `database.table`.
                      type: string
                    owner:
                      description: 'The holder: a step''s `holder`, or a host and process.'
                      type: string
                    site:
                      description: The site that stores the lock.
                      type: string
                    state:
                      description: ACQUIRED, COMMIT_READY or EXPIRED.
                      type: string
                  required:
                  - ageSeconds
                  - key
                  - owner
                  - site
                  - state
                  type: object
                type: array
              lost:
                description: What the promoted site lacks, where data loss was accepted.
                nullable: true
                properties:
                  completeAsOf:
                    description: The recovery point. What the old primary took after it is unknown, and is not at the promoted site.
                    format: date-time
                    nullable: true
                    type: string
                  lastEventId:
                    description: The old primary's notification id at the recovery point.
                    format: int64
                    nullable: true
                    type: integer
                  unprotected:
                    description: Objects that are missing, or older than the recovery point.
                    nullable: true
                    properties:
                      count:
                        default: 0
                        description: How many there are in all.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      objects:
                        default: []
                        description: The first of them.
                        items:
                          properties:
                            name:
                              description: What it is about, such as a table, a function, a key or a node.
                              type: string
                            reason:
                              description: The cause, and the way out.
                              type: string
                          required:
                          - name
                          - reason
                          type: object
                        type: array
                    type: object
                type: object
              metadataLocation:
                description: The file `_failover_metadata`, at the promoted site.
                nullable: true
                type: string
              notes:
                default:
                  inputs:
                    generation: 0
                    policyGeneration: 0
                    policyUid: ''
                  retries: 0
                description: The operator's notes. Their fields may change between releases.
                properties:
                  awaitedHook:
                    description: The hook that runs, or is to be tried again, in place of a step.
                    enum:
                    - fence
                    - unfence
                    - promoted
                    - null
                    nullable: true
                    type: string
                  endedHook:
                    description: The last hook that ended, which each later step is told of.
                    enum:
                    - fence
                    - unfence
                    - promoted
                    - null
                    nullable: true
                    type: string
                  hookFailure:
                    description: Why it failed, if it did.
                    nullable: true
                    type: string
                  inputs:
                    default:
                      generation: 0
                      policyGeneration: 0
                      policyUid: ''
                    description: What the running or last Job was started for.
                    properties:
                      approve:
                        description: The annotation `requeen.dev/approve` of the request, or else of the policy.
                        nullable: true
                        type: string
                      generation:
                        default: 0
                        description: The request's generation.
                        format: int64
                        type: integer
                      policyEpoch:
                        description: The epoch in the policy's status.
                        format: uint64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      policyGeneration:
                        default: 0
                        description: The policy's generation.
                        format: int64
                        type: integer
                      policyUid:
                        default: ''
                        description: The policy's UID.
                        type: string
                    type: object
                  job:
                    description: The Job that is running.
                    nullable: true
                    properties:
                      name:
                        description: The Job's name.
                        type: string
                      startTime:
                        description: When it was decided on.
                        format: date-time
                        type: string
                    required:
                    - name
                    - startTime
                    type: object
                  retries:
                    default: 0
                    description: Jobs in a row that failed.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  retryTime:
                    description: When the next Job is due.
                    format: date-time
                    nullable: true
                    type: string
                type: object
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                nullable: true
                type: integer
              phase:
                default: Pending
                description: How far the request is, or how it ended.
                enum:
                - Pending
                - Fencing
                - Draining
                - FailoverReady
                - Promoting
                - Completed
                - RollingBack
                - RolledBack
                - Failed
                type: string
              primary:
                description: The primary, when the last step ended.
                nullable: true
                type: string
              progress:
                description: How far the running step is, when its pod answers.
                nullable: true
                properties:
                  bytesDone:
                    default: 0
                    description: Bytes copied.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  bytesTotal:
                    default: 0
                    description: Bytes to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  failoverPhase:
                    description: How far the failover is that the step belongs to.
                    enum:
                    - Pending
                    - Fencing
                    - Draining
                    - FailoverReady
                    - Promoting
                    - Completed
                    - RollingBack
                    - RolledBack
                    - Failed
                    - null
                    nullable: true
                    type: string
                  filesDone:
                    default: 0
                    description: Files listed or copied in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesTotal:
                    default: 0
                    description: Files to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  stage:
                    default: ''
                    description: Connecting, Scanning, Copying, Publishing or Rebuilding.
                    type: string
                  tablesDone:
                    default: 0
                    description: Tables done in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesTotal:
                    default: 0
                    description: Tables in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                type: object
              rebuilds:
                description: The materialized views that were rebuilt after the promotion.
                nullable: true
                properties:
                  failed:
                    description: Those that were not, and why.
                    nullable: true
                    properties:
                      count:
                        default: 0
                        description: How many there are in all.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      objects:
                        default: []
                        description: The first of them.
                        items:
                          properties:
                            name:
                              description: What it is about, such as a table, a function, a key or a node.
                              type: string
                            reason:
                              description: The cause, and the way out.
                              type: string
                          required:
                          - name
                          - reason
                          type: object
                        type: array
                    type: object
                  rebuilt:
                    default: 0
                    description: How many materialized views were rebuilt.
                    format: uint64
                    minimum: 0.0
                    type: integer
                type: object
              reportLocation:
                description: The report's HTML page, once the request has ended.
                nullable: true
                type: string
              request:
                description: The request's name in the site records.
                type: string
              standby:
                description: The standby at that time.
                nullable: true
                type: string
              steps:
                description: When each step ran.
                items:
                  properties:
                    completionTime:
                      description: When it ended.
                      format: date-time
                      type: string
                    name:
                      description: CatchUp, Fence, Drain, Settle, Check, Promote or RollBack.
                      type: string
                    startTime:
                      description: When it first began.
                      format: date-time
                      type: string
                  required:
                  - completionTime
                  - name
                  - startTime
                  type: object
                type: array
            type: object
        required:
        - spec
        title: FailoverRequest
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: restorerequests.requeen.dev
spec:
  group: requeen.dev
  names:
    categories:
    - requeen
    kind: RestoreRequest
    plural: restorerequests
    singular: restorerequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .spec.asOf
      name: As of
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Makes tables as they were at an earlier time, in another database, once.
        properties:
          spec:
            description: Makes tables as they were at an earlier time, in another database. A request runs once.
            properties:
              asOf:
                description: A time in RFC 3339, or an age such as `24h`. It picks the latest recovery point that has nothing from after it.
                maxLength: 64
                minLength: 1
                type: string
              into:
                description: The database to restore into. It is created if it does not exist. Give this or `suffix`.
                nullable: true
                type: string
              pod:
                description: Settings for the pods of this request. Each field defaults to the policy's.
                nullable: true
                properties:
                  affinity:
                    description: As in a pod.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Added to each pod's annotations.
                    nullable: true
                    type: object
                  env:
                    description: As in a container. A variable that the operator sets cannot be replaced.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  imagePullSecrets:
                    description: As in a pod.
                    items:
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Added to each pod's labels.
                    nullable: true
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a pod.
                    nullable: true
                    type: object
                  resources:
                    description: 'As in a container. Default: requests of 100m CPU and 128Mi of memory, and no limits. A policy''s workers request `files.memory` and 64Mi more.'
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: 'As in a pod. Default: the image''s user (65532), `runAsNonRoot` and the RuntimeDefault seccomp profile.'
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: As in a pod. Its Kubernetes token is mounted only in the hooks of a FailoverRequest that names it.
                    nullable: true
                    type: string
                  tolerations:
                    description: As in a pod.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    nullable: true
                    type: array
                  volumeMounts:
                    description: As in a container. Mount a `file:` root at the path that its metastore uses.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    nullable: true
                    type: array
                  volumes:
                    description: As in a pod.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                type: object
              policy:
                description: The ReplicationPolicy, in this namespace.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be the name of a ReplicationPolicy
                  rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
              site:
                description: 'The site to restore at. Default: the standby.'
                maxLength: 63
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: 'must be a DNS label: lower-case letters, digits and hyphens'
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
              suffix:
                description: Restores each database into one whose name has this added.
                nullable: true
                type: string
              tables:
                description: 'The tables, views and functions to restore. Default: all.'
                items:
                  maxLength: 512
                  type: string
                maxItems: 10000
                nullable: true
                type: array
            required:
            - asOf
            - policy
            type: object
            x-kubernetes-validations:
            - message: give exactly one of into and suffix
              rule: has(self.into) != has(self.suffix)
            - message: asOf cannot change, only pod can; make another request
              rule: 'has(self.asOf) ? has(oldSelf.asOf) && self.asOf == oldSelf.asOf : !has(oldSelf.asOf)'
            - message: into cannot change, only pod can; make another request
              rule: 'has(self.into) ? has(oldSelf.into) && self.into == oldSelf.into : !has(oldSelf.into)'
            - message: policy cannot change, only pod can; make another request
              rule: 'has(self.policy) ? has(oldSelf.policy) && self.policy == oldSelf.policy : !has(oldSelf.policy)'
            - message: site cannot change, only pod can; make another request
              rule: 'has(self.site) ? has(oldSelf.site) && self.site == oldSelf.site : !has(oldSelf.site)'
            - message: suffix cannot change, only pod can; make another request
              rule: 'has(self.suffix) ? has(oldSelf.suffix) && self.suffix == oldSelf.suffix : !has(oldSelf.suffix)'
            - message: tables cannot change, only pod can; make another request
              rule: 'has(self.tables) ? has(oldSelf.tables) && self.tables == oldSelf.tables : !has(oldSelf.tables)'
          status:
            default:
              observedGeneration: -1
            nullable: true
            properties:
              completionTime:
                description: When the operator saw the request end. Nothing runs for it afterwards.
                format: date-time
                nullable: true
                type: string
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              notes:
                default:
                  retries: 0
                  versions: ''
                description: The operator's notes. Their fields may change between releases.
                properties:
                  job:
                    description: The Job that is running.
                    nullable: true
                    properties:
                      name:
                        description: The Job's name.
                        type: string
                      startTime:
                        description: When it was decided on.
                        format: date-time
                        type: string
                    required:
                    - name
                    - startTime
                    type: object
                  retries:
                    default: 0
                    description: Jobs in a row that failed.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  retryTime:
                    description: When the next Job is due.
                    format: date-time
                    nullable: true
                    type: string
                  versions:
                    default: ''
                    description: The specs that the last Job was made from.
                    type: string
                type: object
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                nullable: true
                type: integer
              phase:
                default: Pending
                description: How far the request is, or how it ended.
                enum:
                - Pending
                - Restoring
                - Completed
                - Failed
                type: string
              progress:
                description: How far the running step is, when its pod answers.
                nullable: true
                properties:
                  bytesDone:
                    default: 0
                    description: Bytes copied.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  bytesTotal:
                    default: 0
                    description: Bytes to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  failoverPhase:
                    description: How far the failover is that the step belongs to.
                    enum:
                    - Pending
                    - Fencing
                    - Draining
                    - FailoverReady
                    - Promoting
                    - Completed
                    - RollingBack
                    - RolledBack
                    - Failed
                    - null
                    nullable: true
                    type: string
                  filesDone:
                    default: 0
                    description: Files listed or copied in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesTotal:
                    default: 0
                    description: Files to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  stage:
                    default: ''
                    description: Connecting, Scanning, Copying, Publishing or Rebuilding.
                    type: string
                  tablesDone:
                    default: 0
                    description: Tables done in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesTotal:
                    default: 0
                    description: Tables in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                type: object
              restored:
                description: What was restored.
                nullable: true
                properties:
                  completeAsOf:
                    description: The recovery point.
                    format: date-time
                    nullable: true
                    type: string
                  databases:
                    default: []
                    description: Their names. Status may have only the first.
                    items:
                      type: string
                    type: array
                  objects:
                    default: 0
                    description: How many tables, views and functions they were given.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  site:
                    default: ''
                    description: The site that has the new databases.
                    type: string
                type: object
            type: object
        required:
        - spec
        title: RestoreRequest
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: failoverdrills.requeen.dev
spec:
  group: requeen.dev
  names:
    categories:
    - requeen
    kind: FailoverDrill
    plural: failoverdrills
    singular: failoverdrill
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy
      name: Policy
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.lastDrillTime
      name: Last
      type: date
    - jsonPath: .status.nextDrillTime
      name: Next
      type: string
    - jsonPath: .status.reportLocation
      name: Report
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Proves a recovery on clones at the standby, once or on a schedule.
        properties:
          spec:
            description: Proves a recovery on clones at the standby, and stores a report. It never calls the primary.
            properties:
              asOf:
                description: 'An age such as `24h`, or a time in RFC 3339. Default: the latest recovery point.'
                nullable: true
                type: string
              checkTimeout:
                description: 'How long one check may take before it counts as failed. Default: 1h.'
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
              checks:
                description: Containers that run in turn on the clones. The drill fails if one does.
                items:
                  description: These fields are as in a pod's container.
                  properties:
                    args:
                      description: As in a container.
                      items:
                        type: string
                      nullable: true
                      type: array
                    command:
                      description: As in a container.
                      items:
                        type: string
                      nullable: true
                      type: array
                    env:
                      description: As in a container.
                      items:
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    nullable: true
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                - name
                                type: object
                            type: object
                        required:
                        - name
                        type: object
                      nullable: true
                      type: array
                    envFrom:
                      description: As in a container.
                      items:
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            required:
                            - name
                            type: object
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            required:
                            - name
                            type: object
                        type: object
                      nullable: true
                      type: array
                    image:
                      description: The image to run.
                      type: string
                    imagePullPolicy:
                      description: As in a container.
                      nullable: true
                      type: string
                    name:
                      description: 'Default: the hook''s name.'
                      nullable: true
                      type: string
                    resources:
                      description: As in a container.
                      nullable: true
                      properties:
                        claims:
                          items:
                            properties:
                              name:
                                type: string
                              request:
                                type: string
                            required:
                            - name
                            type: object
                          type: array
                        limits:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                        requests:
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                          type: object
                      type: object
                    securityContext:
                      description: 'As in a container. Default: what the `restricted` Pod Security level asks for.'
                      nullable: true
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                            drop:
                              items:
                                type: string
                              type: array
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    volumeMounts:
                      description: As in a container. The volumes are those of `pod`.
                      items:
                        properties:
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      nullable: true
                      type: array
                    workingDir:
                      description: As in a container.
                      nullable: true
                      type: string
                  required:
                  - image
                  type: object
                maxItems: 20
                nullable: true
                type: array
              keepFor:
                description: 'How long the clones stay after the drill. Default: 0s.'
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
              maxBytes:
                description: 'The most to clone. The tables that were drilled longest ago come first, and the rest are reconciled in place. Default: all.'
                nullable: true
                x-kubernetes-int-or-string: true
              pod:
                description: Settings for the pods of this drill, checks included. Each field defaults to the policy's.
                nullable: true
                properties:
                  affinity:
                    description: As in a pod.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Added to each pod's annotations.
                    nullable: true
                    type: object
                  env:
                    description: As in a container. A variable that the operator sets cannot be replaced.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  imagePullSecrets:
                    description: As in a pod.
                    items:
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Added to each pod's labels.
                    nullable: true
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a pod.
                    nullable: true
                    type: object
                  resources:
                    description: 'As in a container. Default: requests of 100m CPU and 128Mi of memory, and no limits. A policy''s workers request `files.memory` and 64Mi more.'
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: 'As in a pod. Default: the image''s user (65532), `runAsNonRoot` and the RuntimeDefault seccomp profile.'
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: As in a pod. Its Kubernetes token is mounted only in the hooks of a FailoverRequest that names it.
                    nullable: true
                    type: string
                  tolerations:
                    description: As in a pod.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    nullable: true
                    type: array
                  volumeMounts:
                    description: As in a container. Mount a `file:` root at the path that its metastore uses.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    nullable: true
                    type: array
                  volumes:
                    description: As in a pod.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                type: object
              policy:
                description: The ReplicationPolicy, in this namespace.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: must be the name of a ReplicationPolicy
                  rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
              recoveryTimeObjective:
                description: The drill fails if restoring and checking take longer.
                maxLength: 32
                nullable: true
                type: string
                x-kubernetes-validations:
                - message: must be a duration such as 90s, 1h30m or 72h
                  rule: self.matches('^(0|([0-9]*[.]?[0-9]+(ns|us|µs|ms|s|m|h))+)$')
              schedule:
                description: 'A five-field cron line. A drill also runs when this resource is created or changed. Default: only then.'
                nullable: true
                type: string
              timeZone:
                description: 'The IANA time zone of `schedule`. Default: UTC.'
                nullable: true
                type: string
            required:
            - policy
            type: object
          status:
            default:
              observedGeneration: -1
            nullable: true
            properties:
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              databases:
                default: []
                description: The names of the clones.
                items:
                  type: string
                type: array
              id:
                description: It names the drill's report, and ends the names of its clones.
                type: string
              lastDrillTime:
                description: When that drill ended.
                format: date-time
                nullable: true
                type: string
              moreDatabases:
                description: How many more clones there are than fit here.
                format: uint64
                minimum: 0.0
                type: integer
              nextDrillTime:
                description: When the next drill is due, or the running one was.
                format: date-time
                nullable: true
                type: string
              notes:
                default:
                  checks: []
                  generation: 0
                  retries: 0
                  running:
                    databases: []
                  versions: ''
                description: The operator's notes. Their fields may change between releases.
                properties:
                  checks:
                    default: []
                    description: Its checks that have ended.
                    items:
                      properties:
                        completionTime:
                          description: When it ended.
                          format: date-time
                          type: string
                        failure:
                          description: Why it failed, if it did.
                          nullable: true
                          type: string
                        name:
                          description: The container's name, or the command's.
                          type: string
                        startTime:
                          description: When it began.
                          format: date-time
                          type: string
                      required:
                      - completionTime
                      - name
                      - startTime
                      type: object
                    type: array
                  cleanTime:
                    description: When to remove the clones that are left.
                    format: date-time
                    nullable: true
                    type: string
                  generation:
                    default: 0
                    description: The generation that the running or last drill was started for.
                    format: int64
                    type: integer
                  job:
                    description: The Job that is running.
                    nullable: true
                    properties:
                      name:
                        description: The Job's name.
                        type: string
                      startTime:
                        description: When it was decided on.
                        format: date-time
                        type: string
                    required:
                    - name
                    - startTime
                    type: object
                  retries:
                    default: 0
                    description: Jobs in a row that failed.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  retryTime:
                    description: When the next Job is due.
                    format: date-time
                    nullable: true
                    type: string
                  running:
                    default:
                      databases: []
                    description: The drill whose clones are being checked.
                    properties:
                      databases:
                        default: []
                        description: The names of the clones.
                        items:
                          type: string
                        type: array
                      id:
                        description: It names the drill's report, and ends the names of its clones.
                        type: string
                      moreDatabases:
                        description: How many more clones there are than fit here.
                        format: uint64
                        minimum: 0.0
                        type: integer
                      passed:
                        description: Absent until the drill has ended.
                        nullable: true
                        type: boolean
                      recoveryPointSeconds:
                        description: How old the recovery point was when the drill began.
                        format: uint64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      recoveryTimeSeconds:
                        description: How long restoring and checking took.
                        format: uint64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      reportLocation:
                        description: The report's HTML page, at the standby.
                        nullable: true
                        type: string
                    type: object
                  versions:
                    default: ''
                    description: The specs that the last Job was made from.
                    type: string
                type: object
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                nullable: true
                type: integer
              passed:
                description: Absent until the drill has ended.
                nullable: true
                type: boolean
              phase:
                default: Pending
                description: How far the running drill is, or how the last one ended.
                enum:
                - Pending
                - Restoring
                - Checking
                - Reporting
                - Passed
                - Failed
                type: string
              progress:
                description: How far the running step is, when its pod answers.
                nullable: true
                properties:
                  bytesDone:
                    default: 0
                    description: Bytes copied.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  bytesTotal:
                    default: 0
                    description: Bytes to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  failoverPhase:
                    description: How far the failover is that the step belongs to.
                    enum:
                    - Pending
                    - Fencing
                    - Draining
                    - FailoverReady
                    - Promoting
                    - Completed
                    - RollingBack
                    - RolledBack
                    - Failed
                    - null
                    nullable: true
                    type: string
                  filesDone:
                    default: 0
                    description: Files listed or copied in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  filesTotal:
                    default: 0
                    description: Files to copy; 0 while unknown.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  stage:
                    default: ''
                    description: Connecting, Scanning, Copying, Publishing or Rebuilding.
                    type: string
                  tablesDone:
                    default: 0
                    description: Tables done in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  tablesTotal:
                    default: 0
                    description: Tables in this stage.
                    format: uint64
                    minimum: 0.0
                    type: integer
                type: object
              recoveryPointSeconds:
                description: How old the recovery point was when the drill began.
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              recoveryTimeSeconds:
                description: How long restoring and checking took.
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              reportLocation:
                description: The report's HTML page, at the standby.
                nullable: true
                type: string
            type: object
        required:
        - spec
        title: FailoverDrill
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: forkliftjobs.requeen.dev
spec:
  group: requeen.dev
  names:
    categories:
    - requeen
    kind: ForkLiftJob
    plural: forkliftjobs
    singular: forkliftjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.progress
      name: Partitions
      type: string
    - jsonPath: .status.keysRead
      name: Read
      type: integer
    - jsonPath: .status.keysPerSecond
      name: Keys/s
      type: integer
    - jsonPath: .status.secondsLeft
      name: Seconds left
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.source.url
      name: Source
      priority: 1
      type: string
    - jsonPath: .status.attempts
      name: Attempts
      priority: 1
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Copies a live Voldemort, Redis or Valkey store into others, once.
        properties:
          spec:
            description: Copies a live key-value store into others, once.
            properties:
              backoffLimit:
                description: 'How often failed partitions are tried again. Default: 6.'
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              deleteExtraKeys:
                description: 'Whether Repair deletes keys that only a destination has. Default: it reports and keeps them.'
                nullable: true
                type: boolean
              destinations:
                description: The clusters to write to. Each gets every key.
                items:
                  properties:
                    credentialsSecretRef:
                      description: 'For Redis: a Secret in this namespace with the key password, and username for an ACL user.'
                      nullable: true
                      properties:
                        name:
                          description: The Secret's name.
                          type: string
                      required:
                      - name
                      type: object
                    tls:
                      description: For `rediss://`.
                      nullable: true
                      properties:
                        caSecretRef:
                          description: 'A Secret whose key ca.crt has the authorities to trust, in PEM. Default: the system''s.'
                          nullable: true
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        certificateSecretRef:
                          description: A Secret with the keys tls.crt and tls.key, for a server that asks for a client certificate.
                          nullable: true
                          properties:
                            name:
                              description: The Secret's name.
                              type: string
                          required:
                          - name
                          type: object
                        serverName:
                          description: 'The name that the server''s certificate must have. Default: the host that is connected to.'
                          nullable: true
                          type: string
                      type: object
                    url:
                      description: 'Any one node: `tcp://host:port` for Voldemort; `redis://host:port`, or `rediss://` with TLS, for Redis and Valkey.'
                      maxLength: 300
                      type: string
                      x-kubernetes-validations:
                      - message: must have no login; name a Secret in credentialsSecretRef
                        rule: '!self.contains(''@'')'
                      - message: must be written tcp://host:port, redis://host:port or rediss://host:port
                        rule: self.matches('^(tcp|rediss?|valkeys?)://[^/?#]+/?$')
                  required:
                  - url
                  type: object
                maxItems: 16
                minItems: 1
                type: array
              ignoreSchemaMismatch:
                description: Copies a Voldemort store even if its serializers differ at a destination.
                nullable: true
                type: boolean
              keyPattern:
                description: Only keys that match this glob, as in Redis. For Voldemort it is held against the serialized key.
                maxLength: 1024
                minLength: 1
                nullable: true
                type: string
              maxPutsPerSecond:
                description: 'Keys written each second, by all workers together. 0 is no limit. Default: 500 for Voldemort, 20000 for Redis.'
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              mode:
                description: PrimaryResolution (the default), GlobalResolution or NoResolution. Redis has only the first.
                enum:
                - PrimaryResolution
                - GlobalResolution
                - NoResolution
                - null
                nullable: true
                type: string
              overwrite:
                description: Replaces what a destination has, online writes included.
                nullable: true
                type: boolean
              partitionParallelism:
                description: 'How many partitions, or Redis nodes, each worker reads at once. Default: 8.'
                format: uint32
                maximum: 256.0
                minimum: 1.0
                nullable: true
                type: integer
              partitions:
                description: 'The source''s partitions to copy; for Redis, hash slots. Each is a number, or ranges such as "0-99,120". Default: all.'
                items:
                  description: IntOrString is a type that can hold an int32 or a string.  When used in JSON or YAML marshalling and unmarshalling, it produces or consumes the inner type.  This allows you to have, for example, a JSON field that can accept a name or number.
                  x-kubernetes-int-or-string: true
                maxItems: 16384
                type: array
              pod:
                description: Settings for the workers' pods.
                nullable: true
                properties:
                  affinity:
                    description: As in a pod.
                    nullable: true
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Added to each pod's annotations.
                    nullable: true
                    type: object
                  env:
                    description: As in a container. A variable that the operator sets cannot be replaced.
                    items:
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  nullable: true
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              - name
                              type: object
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  imagePullSecrets:
                    description: As in a pod.
                    items:
                      properties:
                        name:
                          type: string
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                  labels:
                    additionalProperties:
                      type: string
                    description: Added to each pod's labels.
                    nullable: true
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a pod.
                    nullable: true
                    type: object
                  resources:
                    description: 'As in a container. Default: requests of 100m CPU and 128Mi of memory, and no limits. A policy''s workers request `files.memory` and 64Mi more.'
                    nullable: true
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                      limits:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  securityContext:
                    description: 'As in a pod. Default: the image''s user (65532), `runAsNonRoot` and the RuntimeDefault seccomp profile.'
                    nullable: true
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  serviceAccountName:
                    description: As in a pod. Its Kubernetes token is mounted only in the hooks of a FailoverRequest that names it.
                    nullable: true
                    type: string
                  tolerations:
                    description: As in a pod.
                    items:
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    nullable: true
                    type: array
                  volumeMounts:
                    description: As in a container. Mount a `file:` root at the path that its metastore uses.
                    items:
                      properties:
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    nullable: true
                    type: array
                  volumes:
                    description: As in a pod.
                    items:
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            name:
                              type: string
                            optional:
                              type: boolean
                          required:
                          - name
                          type: object
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        nullable: true
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                required:
                                - path
                                type: object
                              type: array
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            sizeLimit:
                              nullable: true
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    creationTimestamp:
                                      format: date-time
                                      type: string
                                    deletionGracePeriodSeconds:
                                      format: int64
                                      type: integer
                                    deletionTimestamp:
                                      format: date-time
                                      type: string
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    generateName:
                                      type: string
                                    generation:
                                      format: int64
                                      type: integer
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    managedFields:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          fieldsType:
                                            type: string
                                          fieldsV1:
                                            type: object
                                          manager:
                                            type: string
                                          operation:
                                            type: string
                                          subresource:
                                            type: string
                                          time:
                                            format: date-time
                                            type: string
                                        type: object
                                      type: array
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                    ownerReferences:
                                      items:
                                        properties:
                                          apiVersion:
                                            type: string
                                          blockOwnerDeletion:
                                            type: boolean
                                          controller:
                                            type: boolean
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          uid:
                                            type: string
                                        required:
                                        - apiVersion
                                        - kind
                                        - name
                                        - uid
                                        type: object
                                      type: array
                                    resourceVersion:
                                      type: string
                                    selfLink:
                                      type: string
                                    uid:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                            wwids:
                              items:
                                type: string
                              type: array
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  nullable: true
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                          required:
                                          - path
                                          type: object
                                        type: array
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - name
                                    type: object
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                required:
                                - key
                                - path
                                type: object
                              type: array
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              required:
                              - name
                              type: object
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                type: object
              progressOps:
                description: 'A worker logs its progress each time it has read this many keys. Default: 100000.'
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              source:
                description: The cluster to read.
                properties:
                  credentialsSecretRef:
                    description: 'For Redis: a Secret in this namespace with the key password, and username for an ACL user.'
                    nullable: true
                    properties:
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    type: object
                  tls:
                    description: For `rediss://`.
                    nullable: true
                    properties:
                      caSecretRef:
                        description: 'A Secret whose key ca.crt has the authorities to trust, in PEM. Default: the system''s.'
                        nullable: true
                        properties:
                          name:
                            description: The Secret's name.
                            type: string
                        required:
                        - name
                        type: object
                      certificateSecretRef:
                        description: A Secret with the keys tls.crt and tls.key, for a server that asks for a client certificate.
                        nullable: true
                        properties:
                          name:
                            description: The Secret's name.
                            type: string
                        required:
                        - name
                        type: object
                      serverName:
                        description: 'The name that the server''s certificate must have. Default: the host that is connected to.'
                        nullable: true
                        type: string
                    type: object
                  url:
                    description: 'Any one node: `tcp://host:port` for Voldemort; `redis://host:port`, or `rediss://` with TLS, for Redis and Valkey.'
                    maxLength: 300
                    type: string
                    x-kubernetes-validations:
                    - message: must have no login; name a Secret in credentialsSecretRef
                      rule: '!self.contains(''@'')'
                    - message: must be written tcp://host:port, redis://host:port or rediss://host:port
                      rule: self.matches('^(tcp|rediss?|valkeys?)://[^/?#]+/?$')
                required:
                - url
                type: object
              stores:
                description: 'The stores to copy; for Redis, database numbers. Default: all.'
                items:
                  description: IntOrString is a type that can hold an int32 or a string.  When used in JSON or YAML marshalling and unmarshalling, it produces or consumes the inner type.  This allows you to have, for example, a JSON field that can accept a name or number.
                  x-kubernetes-int-or-string: true
                maxItems: 1024
                type: array
              suspend:
                description: Stops the workers. Partitions that are complete stay so.
                nullable: true
                type: boolean
              verify:
                description: 'After the copy: Report the keys that differ, or Repair them. Default: Redis compares the keys that the copy yielded to, which None turns off.'
                enum:
                - None
                - Report
                - Repair
                - null
                nullable: true
                type: string
              verifyOnly:
                description: Skips the copy. Needs `verify`.
                nullable: true
                type: boolean
              workers:
                description: 'How many pods share the partitions. Default: 1.'
                format: uint32
                maximum: 256.0
                minimum: 1.0
                nullable: true
                type: integer
            required:
            - destinations
            - source
            type: object
            x-kubernetes-validations:
            - message: deleteExtraKeys cannot change, because partitions may be complete already; make another job
              rule: 'has(self.deleteExtraKeys) ? has(oldSelf.deleteExtraKeys) && self.deleteExtraKeys == oldSelf.deleteExtraKeys : !has(oldSelf.deleteExtraKeys)'
            - message: destinations cannot change, because partitions may be complete already; make another job
              rule: 'has(self.destinations) ? has(oldSelf.destinations) && self.destinations == oldSelf.destinations : !has(oldSelf.destinations)'
            - message: ignoreSchemaMismatch cannot change, because partitions may be complete already; make another job
              rule: 'has(self.ignoreSchemaMismatch) ? has(oldSelf.ignoreSchemaMismatch) && self.ignoreSchemaMismatch == oldSelf.ignoreSchemaMismatch : !has(oldSelf.ignoreSchemaMismatch)'
            - message: keyPattern cannot change, because partitions may be complete already; make another job
              rule: 'has(self.keyPattern) ? has(oldSelf.keyPattern) && self.keyPattern == oldSelf.keyPattern : !has(oldSelf.keyPattern)'
            - message: mode cannot change, because partitions may be complete already; make another job
              rule: 'has(self.mode) ? has(oldSelf.mode) && self.mode == oldSelf.mode : !has(oldSelf.mode)'
            - message: overwrite cannot change, because partitions may be complete already; make another job
              rule: 'has(self.overwrite) ? has(oldSelf.overwrite) && self.overwrite == oldSelf.overwrite : !has(oldSelf.overwrite)'
            - message: partitions cannot change, because partitions may be complete already; make another job
              rule: 'has(self.partitions) ? has(oldSelf.partitions) && self.partitions == oldSelf.partitions : !has(oldSelf.partitions)'
            - message: source cannot change, because partitions may be complete already; make another job
              rule: 'has(self.source) ? has(oldSelf.source) && self.source == oldSelf.source : !has(oldSelf.source)'
            - message: stores cannot change, because partitions may be complete already; make another job
              rule: 'has(self.stores) ? has(oldSelf.stores) && self.stores == oldSelf.stores : !has(oldSelf.stores)'
            - message: verify cannot change, because partitions may be complete already; make another job
              rule: 'has(self.verify) ? has(oldSelf.verify) && self.verify == oldSelf.verify : !has(oldSelf.verify)'
            - message: verifyOnly cannot change, because partitions may be complete already; make another job
              rule: 'has(self.verifyOnly) ? has(oldSelf.verifyOnly) && self.verifyOnly == oldSelf.verifyOnly : !has(oldSelf.verifyOnly)'
          status:
            default:
              observedGeneration: -1
            description: The sum over all workers and attempts.
            nullable: true
            properties:
              attempts:
                default: 0
                description: How many Jobs were started to copy or verify.
                format: uint32
                minimum: 0.0
                type: integer
              completedPartitions:
                description: The partitions that are copied, and verified if that was asked for, as ranges.
                type: string
              completionTime:
                description: When the last partition was seen to be complete. Nothing is copied afterwards.
                format: date-time
                nullable: true
                type: string
              conditions:
                description: Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              differences:
                description: The keys that differ at a destination, after any repair.
                nullable: true
                properties:
                  count:
                    default: 0
                    description: How many there are in all.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  objects:
                    default: []
                    description: The first of them.
                    items:
                      properties:
                        name:
                          description: What it is about, such as a table, a function, a key or a node.
                          type: string
                        reason:
                          description: The cause, and the way out.
                          type: string
                      required:
                      - name
                      - reason
                      type: object
                    type: array
                type: object
              failedPartitions:
                description: The partitions that must be copied again, as ranges.
                type: string
              failures:
                description: The keys and partitions that failed, and why.
                nullable: true
                properties:
                  count:
                    default: 0
                    description: How many there are in all.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  objects:
                    default: []
                    description: The first of them.
                    items:
                      properties:
                        name:
                          description: What it is about, such as a table, a function, a key or a node.
                          type: string
                        reason:
                          description: The cause, and the way out.
                          type: string
                      required:
                      - name
                      - reason
                      type: object
                    type: array
                type: object
              keysFailed:
                default: 0
                description: Keys that could not be copied.
                format: uint64
                minimum: 0.0
                type: integer
              keysPerSecond:
                default: 0
                description: Keys read each second, lately; in the end, on average.
                format: uint64
                minimum: 0.0
                type: integer
              keysRead:
                default: 0
                description: Keys that the copy read from the source.
                format: uint64
                minimum: 0.0
                type: integer
              keysRepaired:
                default: 0
                description: Keys that differed, and were mended.
                format: uint64
                minimum: 0.0
                type: integer
              keysVanished:
                default: 0
                description: Keys that expired or were deleted while they were copied.
                format: uint64
                minimum: 0.0
                type: integer
              keysVerified:
                default: 0
                description: Keys that were compared.
                format: uint64
                minimum: 0.0
                type: integer
              keysWritten:
                default: 0
                description: Keys that a destination took. Voldemort does not tell those that yielded apart.
                format: uint64
                minimum: 0.0
                type: integer
              keysYielded:
                default: 0
                description: Keys that a destination already had, and kept.
                format: uint64
                minimum: 0.0
                type: integer
              notes:
                default:
                  generation: 0
                  isSealedLate: false
                  retries: 0
                  settled:
                    keysFailed: 0
                    keysPerSecond: 0
                    keysRead: 0
                    keysRepaired: 0
                    keysVanished: 0
                    keysVerified: 0
                    keysWritten: 0
                    keysYielded: 0
                    phase: Pending
                    totalPartitions: 0
                description: The operator's notes. Their fields may change between releases.
                properties:
                  attempt:
                    description: The attempt that is running.
                    nullable: true
                    properties:
                      done:
                        default: 0
                        format: uint32
                        minimum: 0.0
                        type: integer
                      ended:
                        default: []
                        items:
                          format: uint32
                          minimum: 0.0
                          type: integer
                        type: array
                      failure:
                        nullable: true
                        properties:
                          isBadInput:
                            type: boolean
                          message:
                            type: string
                          reason:
                            type: string
                        required:
                        - isBadInput
                        - message
                        - reason
                        type: object
                      job:
                        default: ''
                        type: string
                      progressTime:
                        format: date-time
                        nullable: true
                        type: string
                      running:
                        default: []
                        items:
                          properties:
                            index:
                              format: uint32
                              minimum: 0.0
                              type: integer
                            state:
                              properties:
                                completedPartitions:
                                  type: string
                                differences:
                                  nullable: true
                                  properties:
                                    count:
                                      default: 0
                                      format: uint64
                                      minimum: 0.0
                                      type: integer
                                    objects:
                                      default: []
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          reason:
                                            type: string
                                        required:
                                        - name
                                        - reason
                                        type: object
                                      type: array
                                  type: object
                                failedPartitions:
                                  type: string
                                failures:
                                  nullable: true
                                  properties:
                                    count:
                                      default: 0
                                      format: uint64
                                      minimum: 0.0
                                      type: integer
                                    objects:
                                      default: []
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          reason:
                                            type: string
                                        required:
                                        - name
                                        - reason
                                        type: object
                                      type: array
                                  type: object
                                keysFailed:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                keysPerSecond:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                keysRead:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                keysRepaired:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                keysVanished:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                keysVerified:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                keysWritten:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                keysYielded:
                                  default: 0
                                  format: uint64
                                  minimum: 0.0
                                  type: integer
                                phase:
                                  default: Pending
                                  enum:
                                  - Pending
                                  - Copying
                                  - Verifying
                                  - Suspended
                                  - Completed
                                  - Differs
                                  - Failed
                                  type: string
                                receipt:
                                  nullable: true
                                  properties:
                                    time:
                                      format: date-time
                                      type: string
                                    wasFound:
                                      type: boolean
                                  required:
                                  - time
                                  - wasFound
                                  type: object
                                secondsLeft:
                                  format: uint64
                                  minimum: 0.0
                                  nullable: true
                                  type: integer
                                totalPartitions:
                                  default: 0
                                  format: uint32
                                  minimum: 0.0
                                  type: integer
                                unreadNodes:
                                  nullable: true
                                  properties:
                                    count:
                                      default: 0
                                      format: uint64
                                      minimum: 0.0
                                      type: integer
                                    objects:
                                      default: []
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          reason:
                                            type: string
                                        required:
                                        - name
                                        - reason
                                        type: object
                                      type: array
                                  type: object
                              type: object
                          required:
                          - index
                          - state
                          type: object
                        type: array
                      seals:
                        default: false
                        type: boolean
                      stopping:
                        default: false
                        type: boolean
                      workers:
                        default: 0
                        format: uint32
                        minimum: 0.0
                        type: integer
                    type: object
                  generation:
                    default: 0
                    description: The generation that the running or last attempt was started for.
                    format: int64
                    type: integer
                  isSealedLate:
                    default: false
                    description: The job had ended without a receipt, and leaving one has been tried.
                    type: boolean
                  retries:
                    default: 0
                    description: Attempts that failed since the spec last changed.
                    format: uint32
                    minimum: 0.0
                    type: integer
                  retryTime:
                    description: When the next attempt is due.
                    format: date-time
                    nullable: true
                    type: string
                  settled:
                    default:
                      keysFailed: 0
                      keysPerSecond: 0
                      keysRead: 0
                      keysRepaired: 0
                      keysVanished: 0
                      keysVerified: 0
                      keysWritten: 0
                      keysYielded: 0
                      phase: Pending
                      totalPartitions: 0
                    description: The sum over the workers that have ended. What failed, and the rate, are of the latest attempt only.
                    properties:
                      completedPartitions:
                        type: string
                      differences:
                        nullable: true
                        properties:
                          count:
                            default: 0
                            format: uint64
                            minimum: 0.0
                            type: integer
                          objects:
                            default: []
                            items:
                              properties:
                                name:
                                  type: string
                                reason:
                                  type: string
                              required:
                              - name
                              - reason
                              type: object
                            type: array
                        type: object
                      failedPartitions:
                        type: string
                      failures:
                        nullable: true
                        properties:
                          count:
                            default: 0
                            format: uint64
                            minimum: 0.0
                            type: integer
                          objects:
                            default: []
                            items:
                              properties:
                                name:
                                  type: string
                                reason:
                                  type: string
                              required:
                              - name
                              - reason
                              type: object
                            type: array
                        type: object
                      keysFailed:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      keysPerSecond:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      keysRead:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      keysRepaired:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      keysVanished:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      keysVerified:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      keysWritten:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      keysYielded:
                        default: 0
                        format: uint64
                        minimum: 0.0
                        type: integer
                      phase:
                        default: Pending
                        enum:
                        - Pending
                        - Copying
                        - Verifying
                        - Suspended
                        - Completed
                        - Differs
                        - Failed
                        type: string
                      receipt:
                        nullable: true
                        properties:
                          time:
                            format: date-time
                            type: string
                          wasFound:
                            type: boolean
                        required:
                        - time
                        - wasFound
                        type: object
                      secondsLeft:
                        format: uint64
                        minimum: 0.0
                        nullable: true
                        type: integer
                      totalPartitions:
                        default: 0
                        format: uint32
                        minimum: 0.0
                        type: integer
                      unreadNodes:
                        nullable: true
                        properties:
                          count:
                            default: 0
                            format: uint64
                            minimum: 0.0
                            type: integer
                          objects:
                            default: []
                            items:
                              properties:
                                name:
                                  type: string
                                reason:
                                  type: string
                              required:
                              - name
                              - reason
                              type: object
                            type: array
                        type: object
                    type: object
                type: object
              observedGeneration:
                description: The generation that the conditions describe.
                format: int64
                nullable: true
                type: integer
              phase:
                default: Pending
                description: How far the job is, or how it ended.
                enum:
                - Pending
                - Copying
                - Verifying
                - Suspended
                - Completed
                - Differs
                - Failed
                type: string
              progress:
                description: Completed partitions out of all, such as 12/64.
                nullable: true
                type: string
              receipt:
                description: The destinations record that the job has ended, so it never runs again, in any cluster.
                nullable: true
                properties:
                  time:
                    description: When it was left.
                    format: date-time
                    type: string
                  wasFound:
                    description: It was there already, so nothing ran, and the counts are those that it records.
                    type: boolean
                required:
                - time
                - wasFound
                type: object
              secondsLeft:
                description: An estimate of the seconds that the copy still needs.
                format: uint64
                minimum: 0.0
                nullable: true
                type: integer
              totalPartitions:
                default: 0
                description: How many partitions the whole job has.
                format: uint32
                minimum: 0.0
                type: integer
              unreadNodes:
                description: Voldemort source nodes that did not answer. Their replicas were read, so what only they have was not seen.
                nullable: true
                properties:
                  count:
                    default: 0
                    description: How many there are in all.
                    format: uint64
                    minimum: 0.0
                    type: integer
                  objects:
                    default: []
                    description: The first of them.
                    items:
                      properties:
                        name:
                          description: What it is about, such as a table, a function, a key or a node.
                          type: string
                        reason:
                          description: The cause, and the way out.
                          type: string
                      required:
                      - name
                      - reason
                      type: object
                    type: array
                type: object
            type: object
        required:
        - spec
        title: ForkLiftJob
        type: object
    served: true
    storage: true
    subresources:
      status: {}
