components:
  responses:
    Error:
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/Error'
      description: The call was refused, or failed.
  schemas:
    AccessToken:
      properties:
        created:
          format: date-time
          type: string
        expires:
          format: date-time
          type: string
        kind:
          type: string
        label:
          type: string
        name:
          type: string
        token:
          type: string
        user:
          type: string
      type: object
    AccessTokenRequest:
      properties:
        expires_in:
          type: number
        label:
          type: string
        user:
          type: string
      type: object
    Answer:
      properties:
        age:
          type: number
        held:
          type: string
        id:
          type: string
        retcode:
          type: integer
        return: {}
        return_msgpack:
          contentEncoding: base64
          type: string
        state:
          type: string
        truncated:
          type: integer
      type: object
    AuditPage:
      properties:
        before:
          type: integer
        records:
          items:
            $ref: '#/components/schemas/AuditRecord'
          type: array
      type: object
    AuditRecord:
      properties:
        action:
          type: string
        address:
          type: string
        arg:
          items:
            type: string
          type: array
        cause:
          type: string
        detail:
          type: string
        jid:
          type: string
        minions:
          items:
            type: string
          type: array
        number:
          type: integer
        outcome:
          type: string
        reason:
          type: string
        subject:
          type: string
        tgt:
          type: string
        time:
          format: date-time
          type: string
        user:
          type: string
        via:
          type: string
      type: object
    Cancellation:
      properties:
        targets:
          type: integer
      type: object
    Conflict:
      properties:
        address:
          type: string
        time:
          format: date-time
          type: string
      type: object
    Empty:
      properties: {}
      type: object
    Error:
      properties:
        code:
          type: string
        message:
          type: string
      type: object
    Event:
      properties:
        data: {}
        tag:
          type: string
      type: object
    GrainChange:
      properties:
        approved: {}
        claimed: {}
        grain:
          type: string
      type: object
    GrainsApproval:
      properties:
        minions:
          items:
            $ref: '#/components/schemas/GrainsRef'
          type: array
      type: object
    GrainsRef:
      properties:
        digest:
          type: string
        id:
          type: string
      type: object
    Grant:
      properties:
        functions:
          items:
            type: string
          type: array
        tgt:
          type: string
      type: object
    Health:
      properties:
        status:
          type: string
      type: object
    Identity:
      properties:
        keys:
          items:
            type: string
          type: array
        roles:
          items:
            type: string
          type: array
        run:
          items:
            $ref: '#/components/schemas/Grant'
          type: array
        runners:
          items:
            type: string
          type: array
        user:
          type: string
        via:
          type: string
      type: object
    Job:
      properties:
        arg:
          items:
            type: string
          type: array
        created:
          format: date-time
          type: string
        done:
          type: boolean
        fun:
          type: string
        jid:
          type: string
        origin:
          type: string
        states:
          additionalProperties:
            type: integer
          type: object
        tgt:
          type: string
        tgt_type:
          type: string
        user:
          type: string
      type: object
    Key:
      properties:
        address:
          type: string
        contested:
          type: boolean
        finger:
          type: string
        id:
          type: string
        since:
          format: date-time
          type: string
        state:
          type: string
      type: object
    KeyChange:
      properties:
        keys:
          items:
            $ref: '#/components/schemas/KeyRef'
          type: array
      type: object
    KeyRef:
      properties:
        finger:
          type: string
        id:
          type: string
      type: object
    KeysChanged:
      properties:
        warning:
          type: string
      type: object
    Login:
      properties:
        password:
          type: string
        username:
          type: string
      type: object
    MasterKey:
      properties:
        current:
          type: boolean
        finger:
          type: string
        join_tokens:
          type: integer
        needed_by:
          items:
            type: string
          type: array
        upcoming:
          type: boolean
      type: object
    Minion:
      properties:
        address:
          type: string
        clash:
          $ref: '#/components/schemas/Conflict'
        conflict:
          $ref: '#/components/schemas/Conflict'
        connected:
          type: boolean
        id:
          type: string
        last_seen:
          anyOf:
          - format: date-time
            type: string
          - type: 'null'
        sign_ins:
          type: integer
        syndic:
          $ref: '#/components/schemas/Syndic'
        version:
          type: string
        via:
          type: string
      type: object
    NewUser:
      properties:
        name:
          type: string
        password:
          type: string
        roles:
          items:
            type: string
          type: array
      type: object
    Output:
      properties:
        data:
          contentEncoding: base64
          type: string
        id:
          type: string
        offset:
          type: integer
      type: object
    PendingGrains:
      properties:
        changes:
          items:
            $ref: '#/components/schemas/GrainChange'
          type: array
        digest:
          type: string
        id:
          type: string
      type: object
    Preview:
      properties:
        denied:
          type: integer
        minions:
          items:
            type: string
          type: array
        missing:
          items:
            type: string
          type: array
      type: object
    PreviewRequest:
      properties:
        delimiter:
          type: string
        fun:
          type: string
        subset:
          type: integer
        tgt:
          type: string
        tgt_type:
          type: string
      type: object
    Receipt:
      properties:
        expired:
          type: integer
        jid:
          type: string
        left_out:
          items:
            type: string
          type: array
        minions:
          items:
            type: string
          type: array
      type: object
    Retirement:
      properties:
        finger:
          type: string
        force:
          type: boolean
      type: object
    Retry:
      properties:
        force:
          type: boolean
        idempotency_key:
          type: string
      type: object
    Rollout:
      properties:
        batch:
          type: string
        batch_wait:
          type: number
        canary:
          type: integer
        max_failures:
          type: string
      type: object
    RunnerCall:
      properties:
        arg:
          items:
            type: string
          type: array
        fun:
          type: string
      type: object
    Submission:
      properties:
        arg:
          items:
            type: string
          type: array
        delimiter:
          type: string
        deliver_within:
          type: number
        fun:
          type: string
        idempotency_key:
          type: string
        rollout:
          $ref: '#/components/schemas/Rollout'
        subset:
          type: integer
        tgt:
          type: string
        tgt_type:
          type: string
        timeout:
          type: number
      type: object
    Syndic:
      properties:
        clashes:
          type: integer
        not_allowed:
          type: integer
        notice:
          type: string
      type: object
    Token:
      properties:
        expires:
          format: date-time
          type: string
        id_pattern:
          type: string
        name:
          type: string
        token:
          type: string
        uses_left:
          type: integer
      type: object
    TokenRequest:
      properties:
        expires_in:
          type: number
        id_pattern:
          type: string
        uses:
          type: integer
      type: object
    Transfer:
      properties:
        id:
          type: string
        moved:
          type: integer
        sha256:
          type: string
      type: object
    Update:
      properties:
        end:
          type: boolean
        error:
          $ref: '#/components/schemas/Error'
        job:
          $ref: '#/components/schemas/Job'
        minions:
          items:
            type: string
          type: array
        output:
          $ref: '#/components/schemas/Output'
        part:
          contentEncoding: base64
          type: string
        target:
          $ref: '#/components/schemas/Answer'
      type: object
    User:
      properties:
        created:
          format: date-time
          type: string
        has_password:
          type: boolean
        name:
          type: string
        roles:
          items:
            type: string
          type: array
      type: object
    UserChange:
      properties:
        old_password:
          type: string
        password:
          type: string
        roles:
          items:
            type: string
          type: array
      type: object
  securitySchemes:
    token:
      scheme: bearer
      type: http
info:
  description: The master's API. `make generate` writes this file from its routes.
  title: Brine
  version: '1'
openapi: 3.1.0
paths:
  /healthz:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      security: []
      summary: Learn whether the master can take work.
  /metrics:
    get:
      responses:
        '200':
          content:
            text/plain:
              schema:
                contentMediaType: text/plain
                type: string
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Read the metrics, as Prometheus does.
  /v1/audit:
    get:
      parameters:
      - description: 'How many: 50 by default, at most 10,000.'
        in: query
        name: limit
        schema:
          type: integer
      - description: The last page's before.
        in: query
        name: before
        schema:
          type: integer
      - description: A time in RFC 3339.
        in: query
        name: since
        schema:
          type: string
      - description: A glob.
        in: query
        name: user
        schema:
          type: string
      - description: A glob.
        in: query
        name: action
        schema:
          type: string
      - description: A glob.
        in: query
        name: minion
        schema:
          type: string
      - description: allowed, refused or failed.
        in: query
        name: outcome
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditPage'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Read the audit log, newest first.
  /v1/backup:
    get:
      responses:
        '200':
          content:
            application/x-tar:
              schema:
                contentMediaType: application/x-tar
                type: string
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Take a backup.
  /v1/calls/{name}:
    get:
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Learn whether the request with this Brine-Call header is being served.
  /v1/events:
    get:
      parameters:
      - description: Only tags that fit this glob. It may be repeated.
        in: query
        name: match
        schema:
          type: string
      - description: Start with the events from this time on, in RFC 3339.
        in: query
        name: since
        schema:
          type: string
      responses:
        '200':
          content:
            application/x-ndjson:
              schema:
                $ref: '#/components/schemas/Event'
          description: A stream, with one such object on each line. An empty one is
            a heartbeat.
        default:
          $ref: '#/components/responses/Error'
      summary: Read events.
  /v1/grains/approve:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/GrainsApproval'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Approve all of these changes of grains, or none.
  /v1/grains/pending:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/PendingGrains'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List the changes of grains that are not approved.
  /v1/jobs:
    get:
      parameters:
      - description: 'How many: 50 by default, at most 10,000.'
        in: query
        name: limit
        schema:
          type: integer
      - description: Start after this job.
        in: query
        name: before
        schema:
          type: string
      - description: Leave out the jobs that are done.
        in: query
        name: active
        schema:
          type: boolean
      - description: Only the jobs with this target, each with that target's state
          alone.
        in: query
        name: minion
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Job'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List jobs, newest first.
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Submission'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Receipt'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Start a job. It is stored before it is sent.
  /v1/jobs/{jid}:
    get:
      parameters:
      - in: path
        name: jid
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Job'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Describe a job.
  /v1/jobs/{jid}/cancel:
    post:
      parameters:
      - in: path
        name: jid
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Cancellation'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Stop a job wherever it has not ended.
  /v1/jobs/{jid}/retry:
    post:
      parameters:
      - in: path
        name: jid
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Retry'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Receipt'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Run a job again where it has not succeeded.
  /v1/jobs/{jid}/targets:
    get:
      parameters:
      - in: path
        name: jid
        required: true
        schema:
          type: string
      - description: Go on until no target is open.
        in: query
        name: wait
        schema:
          type: boolean
      - description: Add live output.
        in: query
        name: follow
        schema:
          type: boolean
      - description: Leave out the targets that are open.
        in: query
        name: ended
        schema:
          type: boolean
      responses:
        '200':
          content:
            application/x-ndjson:
              schema:
                $ref: '#/components/schemas/Update'
          description: A stream, with one such object on each line. An empty one is
            a heartbeat.
        default:
          $ref: '#/components/responses/Error'
      summary: 'Read a job''s targets: first job and minions, then a target for each
        change, then end or error.'
  /v1/join-tokens:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Token'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List the valid join tokens.
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/TokenRequest'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Token'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Make a join token.
  /v1/join-tokens/{name}:
    delete:
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Revoke a join token.
  /v1/keys:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Key'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List the minions' keys.
  /v1/keys/accept:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyChange'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeysChanged'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Accept all of these keys, or none.
  /v1/keys/delete:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyChange'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeysChanged'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Delete all of these keys, or none.
  /v1/keys/reject:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/KeyChange'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/KeysChanged'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Reject all of these keys, or none.
  /v1/login:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Login'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccessToken'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      security: []
      summary: Start a session.
  /v1/logout:
    post:
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Revoke the token of this call.
  /v1/master-keys:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/MasterKey'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List the master's keys, and who needs the old ones.
  /v1/master-keys/retire:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Retirement'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Destroy an old key of the master.
  /v1/master-keys/rotate:
    post:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/MasterKey'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Give the master a new key.
  /v1/minions:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/Minion'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List the accepted minions, and how they stand.
  /v1/minions/{id}/grains:
    get:
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema: {}
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Read the grains that a minion last sent.
  /v1/preview:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PreviewRequest'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Preview'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Learn who would get a job.
  /v1/runner-jobs:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RunnerCall'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Receipt'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Start a function on the master as a job, and do not wait for it.
  /v1/runners:
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RunnerCall'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Answer'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Run a function on the master.
  /v1/tokens:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/AccessToken'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List the caller's tokens, or for an administrator everyone's.
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AccessTokenRequest'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AccessToken'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Make an API token.
  /v1/tokens/{name}:
    delete:
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Revoke a token.
  /v1/transfers:
    post:
      requestBody:
        content:
          application/octet-stream:
            schema:
              contentMediaType: application/octet-stream
              type: string
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Transfer'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Stage what a copy is to send.
  /v1/transfers/{id}:
    delete:
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Remove a copy's files.
    get:
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Transfer'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Learn how far a copy has come.
  /v1/transfers/{id}/files/{minion}:
    delete:
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      - in: path
        name: minion
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Remove the file that a minion has sent.
    get:
      parameters:
      - in: path
        name: id
        required: true
        schema:
          type: string
      - in: path
        name: minion
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/octet-stream:
              schema:
                contentMediaType: application/octet-stream
                type: string
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Read the file that a minion has sent.
  /v1/users:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                items:
                  $ref: '#/components/schemas/User'
                type: array
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: List the users.
    post:
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/NewUser'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Add a user.
  /v1/users/{name}:
    delete:
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Empty'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Delete a user.
    post:
      parameters:
      - in: path
        name: name
        required: true
        schema:
          type: string
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/UserChange'
        required: true
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/User'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Change a user's roles or password.
  /v1/whoami:
    get:
      responses:
        '200':
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Identity'
          description: Done.
        default:
          $ref: '#/components/responses/Error'
      summary: Describe the caller.
security:
- token: []
