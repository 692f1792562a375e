# GNU General Public License v3.0+ (see LICENSE)
# Generated from the option schema by make generate; do not edit.

from __future__ import annotations

DOCUMENTATION = r"""
attributes:
  action_group:
    description: The module takes defaults from its action groups.
    membership:
      - keyward.consul.consul
      - keyward.consul.all
    support: full
  async:
    description: The task can run in the background.
    support: full
  check_mode:
    description: Check mode predicts the real run, and writes nothing.
    support: full
  diff_mode:
    description: The diff shows what changes, without secrets.
    support: full
author: Keyward contributors (!UNKNOWN)
description:
  - Keeps an estate, which is a set of policies, roles, tokens, auth methods, binding rules and intentions, in one
      task.
  - It checks all its input, plans against the live objects, checks the guards and O(expect) against the planned
      state, and only then writes, in an order in which no token gains access in between.
  - Ownership is a marker in each description, so there is no state file. Built-in objects and the tokens of logins
      are never pruned.
module: consul_acl_sync
notes:
  - 'From ansible-core 2.22 on, Ansible masks the secrets that the task is given, in all its output. On older
      releases, set C(no_log: true) to keep them out of C(-v) and of callbacks such as junit. A secret that the task
      makes is always visible in its result.'
  - The host needs no Python, except with C(async). Ansible keeps the result of such a job on the host's disk, so have
      a secret written to C(secret_file).
  - C(module_defaults) can give it the connection options through C(group/keyward.consul.consul) or
      C(group/keyward.consul.all).
options:
  access_changes_limit:
    description: The greatest number of elements that RV(access_changes) and the diff show, with the gains first. The
      guards and the checksum still cover them all. If it is omitted, the list is whole.
    type: int
    version_added: 1.1.0
  adopt:
    default: false
    description: Whether to take over listed objects that exist and have no owner.
    type: bool
  adopt_from:
    description: The other owners whose objects are taken over if they are listed. They keep their IDs and their
      secrets.
    elements: str
    type: list
    version_added: 1.2.0
  allow_lockout:
    default: false
    description: Whether to go ahead with a change that takes C(acl:write) from the task's own O(mgmt_token).
    type: bool
  auth_methods:
    description: Each element takes the options of C(consul_auth_method), except that an omitted list is an empty one.
    elements: dict
    suboptions:
      config:
        description: The settings for the type, with keys in snake_case or as Consul spells them. They replace all the
          live settings, except that an omitted credential is kept. Results and diffs hide credentials.
        type: dict
      description:
        description: A description in free text.
        type: str
      display_name:
        description: The name to show in a user interface.
        type: str
      max_token_ttl:
        description: How long the token of a login lives, such as V(1h). V(0s) means that it never expires.
        type: str
      name:
        description: The name of the auth method. Consul ignores its case.
        required: true
        type: str
      namespace_rules:
        description: The Enterprise namespaces that logins get their tokens in. The first rule that matches decides.
        elements: dict
        suboptions:
          bind_namespace:
            description: The namespace, which may contain attributes such as C(${value.team}).
            required: true
            type: str
          selector:
            description: An expression over the attributes of a login. An empty selector matches every login.
            type: str
        type: list
        version_added: 1.2.0
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether the object should exist.
        type: str
      token_locality:
        choices:
          - local
          - global
        description: Whether the token of a login is valid in one datacenter or in all of them.
        type: str
      token_name_format:
        description: The start of the name of a login's token, which may contain C(${auth_method_name}) and attributes.
        type: str
        version_added: 1.2.0
      type:
        choices:
          - aws-iam
          - jwt
          - kubernetes
          - oidc
        description: The type of the auth method. It is required for a new one, and it cannot change.
        type: str
    type: list
  authoritative:
    default: false
    description: Whether an omitted option means its default, and not the live value, so that applying an older estate
      restores that state. If any file or the task sets it, it covers the whole estate.
    type: bool
    version_added: 1.2.0
  binding_rules:
    description: Each element takes the options of C(consul_binding_rule), except that an omitted list is an empty one.
    elements: dict
    suboptions:
      auth_method:
        description: The auth method whose logins the rule applies to.
        required: true
        type: str
      bind_name:
        description: The name of what a login gets, which may contain attributes such as C(${value.service}). It is
          required for a new rule.
        type: str
      bind_type:
        choices:
          - service
          - node
          - role
          - policy
          - templated-policy
        description: The kind of thing that a login gets. It is required for a new rule.
        type: str
      bind_vars:
        description: The variables of the templated policy that a login gets.
        type: dict
      description:
        description: A description in free text.
        type: str
      name:
        description: The name of the rule within its auth method. Consul has no such field, so the stored description
          starts with the name and a colon. A rule without a name is identified by all its fields.
        type: str
      selector:
        description: An expression over the attributes of a login. An empty selector matches every login.
        type: str
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether the object should exist.
        type: str
    type: list
  ca_path:
    description: A file of CA certificates, or a folder of such files. It falls back on E(CONSUL_CACERT) and
      E(CONSUL_CAPATH).
    type: path
  client_cert:
    description: The file with the certificate for mutual TLS. It falls back on E(CONSUL_CLIENT_CERT).
    type: path
  client_key:
    description: The file with that certificate's key. It falls back on E(CONSUL_CLIENT_KEY).
    type: path
  consul_version:
    description: The servers' release, such as C("1.16.4") or C("1.20"). If it is omitted, Keyward asks the servers,
      and without a server it assumes that it can be any, so an answer on which releases differ is unknown.
    type: str
    version_added: 1.1.0
  datacenter:
    description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
    type: str
  default_intention_policy:
    choices:
      - allow
      - deny
    description: What the servers do with a connection that no intention decides. If it is omitted, Keyward asks the
      servers, and without a server it assumes the default policy.
    type: str
    version_added: 2.0.0
  default_policy:
    choices:
      - allow
      - deny
    description: The servers' default policy. If it is omitted, Keyward asks the servers, and without a server it
      assumes V(deny).
    type: str
  enable_key_list_policy:
    description: Whether the servers have this setting, without which C(read) is enough to list keys. If it is
      omitted, Keyward asks the servers, and without a server it assumes V(false).
    type: bool
    version_added: 1.1.0
  expect:
    description: Assertions about access, and about connections. An assertion about a prefix must hold for every name
      under it. The task fails if one does not hold, or if its answer is unknown.
    elements: dict
    suboptions:
      agent:
        description: The name of one agent.
        type: str
      agent_node:
        description: The node name of the agent that is called, which some calls need a rule for. If it is omitted,
          Keyward asks the agent.
        type: str
        version_added: 1.1.0
      agent_prefix:
        description: Every agent whose name starts with this.
        type: str
      can:
        choices:
          - read
          - list
          - write
        description: The access that the token must have.
        type: str
      can_call:
        description: A call, such as C(GET /v1/health/service/db), that must work in full. It takes the place of
          O(expect.can).
        type: str
        version_added: 1.1.0
      can_connect:
        description: The service, or with C("*") each, that the source must be able to connect to. With
          O(expect.only), no service except those listed may, and one of a peer is listed as C(peer:PEER/NAME).
        type: str
        version_added: 2.0.0
      cannot:
        choices:
          - read
          - list
          - write
        description: The access that the token must not have.
        type: str
      cannot_call:
        description: A call that must be refused, or give no row. It takes the place of O(expect.cannot).
        type: str
        version_added: 1.1.0
      cannot_connect:
        description: The service, or with C("*") each, that must refuse the source.
        type: str
        version_added: 2.0.0
      data:
        description: The body of the call, as JSON text or as data.
        type: raw
        version_added: 1.1.0
      event:
        description: The name of one event.
        type: str
      event_prefix:
        description: Every event whose name starts with this.
        type: str
      intention:
        description: The name of one intention.
        type: str
      intention_prefix:
        description: Every intention whose name starts with this.
        type: str
      key:
        description: The name of one key.
        type: str
      key_prefix:
        description: Every key whose name starts with this.
        type: str
      node:
        description: The name of one node.
        type: str
      node_prefix:
        description: Every node whose name starts with this.
        type: str
      only:
        description: Asserts that no token except these has the access in O(expect.can). It takes the place of
          O(expect.token). C(login:NAME) stands for all logins to an auth method, and C(issuer:NAME) for all tokens of
          an issuer.
        elements: str
        type: list
      peer:
        description: The peered cluster that the source is in. If it is omitted, the source is in this cluster.
        type: str
        version_added: 2.0.0
      query:
        description: The name of one query.
        type: str
      query_prefix:
        description: Every query whose name starts with this.
        type: str
      resource:
        choices:
          - acl
          - operator
          - keyring
          - mesh
          - peering
        description: A resource that has no names.
        type: str
      role:
        description: Makes the assertion about a token that has this role and nothing else. It takes the place of
          O(expect.token).
        type: str
        version_added: 1.1.0
      service:
        description: The name of one service.
        type: str
      service_prefix:
        description: Every service whose name starts with this.
        type: str
      session:
        description: The name of one session.
        type: str
      session_prefix:
        description: Every session whose name starts with this.
        type: str
      source:
        description: Makes the assertion about the connections of a service, or with C("*") about those of each.
        type: str
        version_added: 2.0.0
      token:
        description: The name, description or accessor of a token, or C(tokenless) for requests without one.
        type: str
    type: list
  gains:
    choices:
      - allow
      - warn
      - fail
    default: allow
    description: What to do about a plan in which an existing token or a login gains access, or may. V(warn) and
      V(fail) name each gain. What a new token gets does not count.
    type: str
    version_added: 1.1.0
  headers:
    description: HTTP headers to send with every request, for a gateway in front of the agent. Their values count as
      secrets.
    type: dict
    version_added: 1.1.0
  host:
    description: The agent's host, or a complete address such as C(unix:///run/consul.sock). It falls back on
      E(CONSUL_HTTP_ADDR), and then on C(localhost).
    type: str
  intentions:
    description: Which service may connect to which. Each element takes the options of C(consul_intention). Outside
      a project, intentions are read and pruned only if this list, or an assertion about them, is given.
    elements: dict
    suboptions:
      action:
        choices:
          - allow
          - deny
        description: What becomes of the connection.
        type: str
      description:
        description: What the intention is for. If it is omitted, it keeps its live value, unless the estate is
          authoritative.
        type: str
      destination:
        description: The service that it connects to, or C("*") for every service.
        required: true
        type: str
      peer:
        description: The peered cluster that the source is in. If it is omitted, the source is in this cluster.
        type: str
      permissions:
        description: Rules for single HTTP requests, in place of O(intentions.action). The first that matches decides,
          and if none does, the cluster's default does.
        elements: dict
        suboptions:
          action:
            choices:
              - allow
              - deny
            description: What becomes of a request that matches.
            required: true
            type: str
          http:
            description: The requests that match. They must have the path, every header and one of the methods.
            required: true
            suboptions:
              header:
                aliases:
                  - headers
                description: The headers. Each has a name, and one of V(present), C(exact), C(prefix), C(suffix),
                  C(contains) and C(regex).
                elements: dict
                suboptions:
                  contains:
                    description: A part of the value. It needs Consul 1.20.1.
                    type: str
                  exact:
                    description: The whole value.
                    type: str
                  ignore_case:
                    description: Whether case makes no difference. It needs Consul 1.20.1.
                    type: bool
                  invert:
                    description: Whether the other requests match instead.
                    type: bool
                  name:
                    description: The name of the header.
                    required: true
                    type: str
                  prefix:
                    description: How the value starts.
                    type: str
                  present:
                    description: Whether any value will do.
                    type: bool
                  regex:
                    description: A regular expression for the whole value.
                    type: str
                  suffix:
                    description: How the value ends.
                    type: str
                type: list
              methods:
                description: The methods, such as C(GET). If there are none, any will do.
                elements: str
                type: list
              path_exact:
                description: The whole path, without the query.
                type: str
              path_prefix:
                description: How the path starts.
                type: str
              path_regex:
                description: A regular expression for the whole path.
                type: str
            type: dict
          jwt:
            description: The JWT that a request must carry. It needs Consul 1.16.
            suboptions:
              providers:
                description: The providers, of which one must accept the JWT.
                elements: dict
                suboptions:
                  name:
                    description: The name of a C(jwt-provider) config entry.
                    required: true
                    type: str
                  verify_claims:
                    description: The claims that the JWT must have.
                    elements: dict
                    suboptions:
                      path:
                        description: The keys that lead to the claim.
                        elements: str
                        type: list
                      value:
                        description: Its value.
                        type: str
                    type: list
                type: list
            type: dict
        type: list
      source:
        description: The service that connects, or C("*") for every service.
        required: true
        type: str
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether the object should exist.
        type: str
    type: list
    version_added: 2.0.0
  issuers:
    description: The programs that make tokens themselves, such as Vault's secrets engine, with what their tokens get.
      An issuer counts wherever a login does. Its service identity may be V(*), for that of any service.
    elements: dict
    suboptions:
      description_prefix:
        description: How the descriptions of its tokens start. Such a token is not unmanaged, unless it has further
          links.
        required: true
        type: str
      name:
        description: The name by which results and assertions refer to it, as in C(issuer:NAME).
        required: true
        type: str
      node_identities:
        description: The node identities. They need Consul 1.8.1 or later.
        elements: dict
        suboptions:
          datacenter:
            description: The datacenter in which it applies.
            required: true
            type: str
          node_name:
            aliases:
              - name
            description: The name of the node.
            required: true
            type: str
        type: list
      policies:
        description: The policies to link. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: The ID of the policy, in place of its name.
            type: str
          name:
            description: The name of the policy.
            type: str
        type: list
      roles:
        description: The roles to link. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: The ID of the role, in place of its name.
            type: str
          name:
            description: The name of the role.
            type: str
        type: list
      service_identities:
        description: The service identities. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters in which it applies. An empty list means all of them.
            elements: str
            type: list
          service_name:
            aliases:
              - name
            description: The name of the service.
            required: true
            type: str
        type: list
      templated_policies:
        description: The templated policies. Each is a plain name or a mapping. They need Consul 1.17 or later.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters in which it applies. An empty list means all of them.
            elements: str
            type: list
          template_name:
            description: The name of the template, such as C(builtin/dns).
            required: true
            type: str
          template_variables:
            description: The template's variables, such as O(issuers.name).
            type: dict
        type: list
    type: list
    version_added: 2.0.0
  limits:
    description: What some of the estate's files may grant at most. A breach, or an unknown answer, refuses the plan.
    elements: dict
    suboptions:
      at_most:
        description: All that a policy, role, token or login of those files may allow. Give a list of typed rules,
          text in HCL or in Consul's JSON form, or that JSON form as a mapping.
        required: true
        type: raw
      files:
        description: A file or folder, as a path from the estate's folder. If it is omitted, the whole estate is
          limited.
        type: str
      logins:
        description: The logins for which those files may have binding rules, besides those to their own auth methods.
          If it is omitted, that is none in a project, and otherwise all.
        elements: dict
        suboptions:
          auth_method:
            description: The auth method.
            required: true
            type: str
          selector:
            description: A rule's selector must be this one, or this one C(and) more. If it is omitted, any will do.
            type: str
        type: list
        version_added: 2.0.0
      names:
        description: How the name of every object in those files must start.
        type: str
        version_added: 2.0.0
      secret_files:
        description: The only folder to which those files may deliver secrets. If it is omitted, they may deliver none.
        type: path
    type: list
    version_added: 1.2.0
  login:
    description: A login to an auth method, whose token the task acts with in place of O(mgmt_token). The task always
      logs out again.
    suboptions:
      auth_method:
        description: The auth method to log in to.
        required: true
        type: str
      bearer_token:
        description: The proof of identity that the auth method takes, such as a JWT.
        type: str
      bearer_token_file:
        description: The file that holds the bearer token.
        type: path
    type: dict
    version_added: 1.1.0
  max_deletes:
    description: A plan that removes more objects than this is refused before any write. If it is omitted, the limit
      is 10, and a plan that prunes all of the owner's objects of one kind is refused too.
    type: int
  mgmt_token:
    aliases:
      - token
    description: The secret of the token that the task acts with. It falls back on E(CONSUL_HTTP_TOKEN_FILE), and then
      on E(CONSUL_HTTP_TOKEN).
    type: str
  namespace:
    description: The Enterprise namespace. It falls back on E(CONSUL_NAMESPACE).
    type: str
  owner:
    description: A name that is written as a marker on every object that the task manages. Without it, the task edits
      objects that have no owner, and marks none.
    type: str
  partition:
    description: The Enterprise partition. It falls back on E(CONSUL_PARTITION).
    type: str
  plan_checksum:
    description: The RV(checksum) from a run in check mode, or from C(keyward plan). Any other plan is refused.
    type: str
  policies:
    description: Each element takes the options of C(consul_policy), except that an omitted list is an empty one.
    elements: dict
    suboptions:
      description:
        description: A description in free text.
        type: str
      name:
        description: The name of the policy. Consul ignores its case.
        required: true
        type: str
      renamed_from:
        description: An earlier name. An object that still has it is renamed in place, and keeps its ID, its secret
          and its links.
        type: str
        version_added: 1.2.0
      rules:
        description: The policy's rules, in which a bare name is exact. Give a list of typed rules, text in HCL or in
          Consul's JSON form, or that JSON form as a mapping.
        suboptions:
          acl:
            description: The level for acl, which is a rule of its own.
            type: str
          agent:
            description: The name of the agent that the rule is about.
            type: str
          agent_prefix:
            description: The start of the agent names that the rule is about.
            type: str
          event:
            description: The name of the event that the rule is about.
            type: str
          event_prefix:
            description: The start of the event names that the rule is about.
            type: str
          identity:
            description: The name of the identity that the rule is about.
            type: str
          identity_prefix:
            description: The start of the identity names that the rule is about.
            type: str
          intentions:
            description: The level for the intentions of a service or identity.
            type: str
          key:
            description: The name of the key that the rule is about.
            type: str
          key_prefix:
            description: The start of the key names that the rule is about.
            type: str
          keyring:
            description: The level for keyring, which is a rule of its own.
            type: str
          match:
            description: Whether a bare name is meant as C(exact) or as a C(prefix).
            type: str
          mesh:
            description: The level for mesh, which is a rule of its own.
            type: str
          namespace:
            description: The Enterprise namespace that the rule applies in.
            type: str
          namespace_prefix:
            description: The Enterprise namespace prefix that the rule applies in.
            type: str
          node:
            description: The name of the node that the rule is about.
            type: str
          node_prefix:
            description: The start of the node names that the rule is about.
            type: str
          operator:
            description: The level for operator, which is a rule of its own.
            type: str
          partition:
            description: The Enterprise partition that the rule applies in.
            type: str
          partition_prefix:
            description: The Enterprise partition prefix that the rule applies in.
            type: str
          peering:
            description: The level for peering, which is a rule of its own.
            type: str
          policy:
            description: The level, which is C(read), C(write) or V(deny). Keys also have C(list).
            type: str
          query:
            description: The name of the query that the rule is about.
            type: str
          query_prefix:
            description: The start of the query names that the rule is about.
            type: str
          service:
            description: The name of the service that the rule is about.
            type: str
          service_prefix:
            description: The start of the service names that the rule is about.
            type: str
          session:
            description: The name of the session that the rule is about.
            type: str
          session_prefix:
            description: The start of the session names that the rule is about.
            type: str
          terminating_gateway_service:
            description: A service that a terminating gateway represents, or V(*) for all services.
            type: str
        type: raw
      rules_file:
        description: A file that has the rules, in place of O(policies.rules). Its path starts from the estate file
          that names it, and it may not leave the estate's folder.
        type: str
        version_added: 1.2.0
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether the object should exist.
        type: str
      valid_datacenters:
        description: The datacenters in which it applies. An empty list means all of them.
        elements: str
        type: list
      verbatim:
        default: false
        description: Whether to store the text in O(policies.rules) byte for byte, without checking it. An export sets
          this for stored text that Keyward would otherwise refuse or correct.
        type: bool
    type: list
  port:
    description: The agent's port. It falls back on E(CONSUL_HTTP_ADDR), and then on V(8500).
    type: int
  project:
    description: A project file on the controller, such as C(keyward.yml). It takes the place of O(src), of the task's
      lists, and of the options that it has as keys.
    type: path
    version_added: 2.0.0
  prune:
    default: false
    description: Whether to remove this owner's objects that are no longer listed. It needs O(owner).
    type: bool
  recipes:
    description: Pieces of an estate with parameters, which O(use) refers to. In a recipe, C(${var.NAME}) stands for
      a value.
    elements: dict
    suboptions:
      auth_methods:
        description: As O(recipes.auth_methods) in an estate.
        elements: dict
        type: list
      binding_rules:
        description: As O(recipes.binding_rules) in an estate.
        elements: dict
        type: list
      description:
        description: What the recipe is for.
        type: str
      expect:
        description: As O(recipes.expect) in an estate.
        elements: dict
        type: list
      intentions:
        description: As O(recipes.intentions) in an estate.
        elements: dict
        type: list
        version_added: 2.0.0
      issuers:
        description: As O(recipes.issuers) in an estate.
        elements: dict
        type: list
        version_added: 2.0.0
      name:
        description: The name by which O(use) refers to the recipe.
        required: true
        type: str
      parameters:
        description: The name of each parameter with its default, or with null if it is required.
        type: dict
      policies:
        description: As O(recipes.policies) in an estate.
        elements: dict
        type: list
      roles:
        description: As O(recipes.roles) in an estate.
        elements: dict
        type: list
      tokens:
        description: As O(recipes.tokens) in an estate.
        elements: dict
        type: list
    type: list
    version_added: 1.2.0
  restore:
    description: An entry of RV(drift) that is applied all the same, as C(KIND/NAME), such as C(policy/web) or
      C(intention/web => db).
    elements: str
    type: list
    version_added: 2.0.0
  return_secrets:
    default: false
    description: Whether to return the secrets of the listed tokens.
    type: bool
  roles:
    description: Each element takes the options of C(consul_role), except that an omitted list is an empty one.
    elements: dict
    suboptions:
      description:
        description: A description in free text.
        type: str
      links:
        choices:
          - exact
          - add
          - remove
        default: exact
        description: Whether the given links and identities replace the live ones, are added to them, or are removed
          from them.
        type: str
      name:
        description: The name of the role. Consul ignores its case.
        required: true
        type: str
      node_identities:
        description: The node identities. They need Consul 1.8.1 or later.
        elements: dict
        suboptions:
          datacenter:
            description: The datacenter in which it applies.
            required: true
            type: str
          node_name:
            aliases:
              - name
            description: The name of the node.
            required: true
            type: str
        type: list
      policies:
        description: The policies to link. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: The ID of the policy, in place of its name.
            type: str
          name:
            description: The name of the policy.
            type: str
        type: list
      renamed_from:
        description: An earlier name. An object that still has it is renamed in place, and keeps its ID, its secret
          and its links.
        type: str
        version_added: 1.2.0
      service_identities:
        description: The service identities. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters in which it applies. An empty list means all of them.
            elements: str
            type: list
          service_name:
            aliases:
              - name
            description: The name of the service.
            required: true
            type: str
        type: list
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether the object should exist.
        type: str
      templated_policies:
        description: The templated policies. Each is a plain name or a mapping. They need Consul 1.17 or later.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters in which it applies. An empty list means all of them.
            elements: str
            type: list
          template_name:
            description: The name of the template, such as C(builtin/dns).
            required: true
            type: str
          template_variables:
            description: The template's variables, such as O(roles.name).
            type: dict
        type: list
    type: list
  scheme:
    choices:
      - http
      - https
    description: The protocol to use. It falls back on E(CONSUL_HTTP_ADDR) and E(CONSUL_HTTP_SSL), and then on V(http).
    type: str
  since:
    description: The folder that holds the project file as it was last applied, or without a project the whole old
      estate. Nobody then gains an access that the change since then does not ask for. What is left out is in
      RV(drift).
    type: raw
    version_added: 2.0.0
  src:
    description: A YAML or JSON file on the controller that has the keys of an estate, whose lists add to those in the
      task. It can also be a folder of such files, or a list of files and folders. A file may be encrypted with
      ansible-vault. It is not templated, and it loads far faster than a large task.
    type: raw
  strict:
    default: false
    description: Whether an indirect way fails an assertion, and does not only draw a warning. For a C(cannot), that
      is the token being an administrator, or for C(anonymous) the agent's default token. For an C(only), it is any
      administrator, login, issuer or request without a token.
    type: bool
    version_added: 1.1.0
  timeout:
    default: 60
    description: How many seconds to keep waiting for an answer, for a leader, or for other runs to finish writing. If
      it is omitted, the task waits for any number of other runs, as long as none of them takes longer than the
      default.
    type: int
  tls_server_name:
    description: The name to expect in the agent's certificate. It falls back on E(CONSUL_TLS_SERVER_NAME).
    type: str
  tokens:
    description: Each element takes the options of C(consul_token), except that an omitted list is an empty one.
    elements: dict
    suboptions:
      accessor_id:
        description: The token's accessor, or C(anonymous). It identifies the token, and it cannot change.
        type: str
      description:
        description: A description in free text.
        type: str
      expiration_ttl:
        description: How long a new token lives, such as V(8h). It must be at least V(1m), and before Consul 1.16 at
          most V(24h). Once the token has expired, the next run makes a new one.
        type: str
      expires_at:
        description: When the token expires, in RFC 3339, such as C(2030-01-31T18:00:00Z). From the last minute before
          that on, a missing token is not made again. It can change only in a new O(tokens.generation).
        type: str
        version_added: 2.0.0
      generation:
        description: Raise this to create a new token of the same name beside the old ones, which keep getting the
          same links. If it is omitted, the newest generation is meant.
        type: int
      links:
        choices:
          - exact
          - add
          - remove
        default: exact
        description: Whether the given links and identities replace the live ones, are added to them, or are removed
          from them.
        type: str
      local:
        description: Whether the token is valid in one datacenter only. It cannot change.
        type: bool
      name:
        description: A name that identifies the token. It is kept in a marker at the end of the description. Where no
          marker has it, it matches the name that recent releases of Consul store. The name C(anonymous) means the
          built-in token.
        type: str
      node_identities:
        description: The node identities. They need Consul 1.8.1 or later.
        elements: dict
        suboptions:
          datacenter:
            description: The datacenter in which it applies.
            required: true
            type: str
          node_name:
            aliases:
              - name
            description: The name of the node.
            required: true
            type: str
        type: list
      policies:
        description: The policies to link. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: The ID of the policy, in place of its name.
            type: str
          name:
            description: The name of the policy.
            type: str
        type: list
      renamed_from:
        description: An earlier name. An object that still has it is renamed in place, and keeps its ID, its secret
          and its links.
        type: str
        version_added: 1.2.0
      retire_before:
        description: The generations below this one are deleted.
        type: int
      roles:
        description: The roles to link. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          id:
            description: The ID of the role, in place of its name.
            type: str
          name:
            description: The name of the role.
            type: str
        type: list
      secret_file:
        description: A file on the host that runs the task, to which the secret is written instead of being returned.
          It is a path, or a mapping with C(path), O(owner), C(group) and C(mode).
        suboptions:
          group:
            description: The name of a local group, or the number of any. If it is omitted, a file that exists keeps
              its group.
            type: str
            version_added: 1.1.0
          mode:
            description: One of C("0400"), C("0440"), C("0600") and C("0640"). If it is omitted, the file gets 0600,
              unless it already holds a secret of this token and has one of those modes.
            type: raw
            version_added: 1.1.0
          owner:
            description: The name of a local user, or the number of any. If it is omitted, a file that exists keeps
              its owner.
            type: str
            version_added: 1.1.0
          path:
            description: The file. Its folder must exist.
            required: true
            type: path
            version_added: 1.1.0
        type: raw
      secret_id:
        description: The token's secret. It identifies the token, and it cannot change. Omit it to have one made.
        type: str
      service_identities:
        description: The service identities. Each is a plain name or a mapping.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters in which it applies. An empty list means all of them.
            elements: str
            type: list
          service_name:
            aliases:
              - name
            description: The name of the service.
            required: true
            type: str
        type: list
      state:
        choices:
          - present
          - absent
        default: present
        description: Whether the object should exist.
        type: str
      templated_policies:
        description: The templated policies. Each is a plain name or a mapping. They need Consul 1.17 or later.
        elements: dict
        suboptions:
          datacenters:
            description: The datacenters in which it applies. An empty list means all of them.
            elements: str
            type: list
          template_name:
            description: The name of the template, such as C(builtin/dns).
            required: true
            type: str
          template_variables:
            description: The template's variables, such as O(tokens.name).
            type: dict
        type: list
    type: list
  unknown_rules:
    choices:
      - fail
      - warn
    default: fail
    description: What to do about words in rule text that Consul would silently ignore. V(warn) stores them unchanged.
    type: str
  unlimited:
    description: The files and folders that need no limit, as paths from the estate's folder. With this option, and in
      a project, every other file must be under a limit as soon as any limit has C(files).
    elements: str
    type: list
    version_added: 2.0.0
  unmanaged:
    choices:
      - ignore
      - warn
      - fail
    default: ignore
    description: What to do about objects that are not listed and have no owner.
    type: str
  unmanaged_except:
    description: A filter, as in C(consul_acl_info), for the objects that other tasks keep. They do not count as
      unmanaged.
    type: str
    version_added: 1.2.0
  url:
    description: The agent's address, as C(HOST:PORT) or C(SCHEME://HOST:PORT). O(host), O(port) and O(scheme) win
      over its parts, and it wins over E(CONSUL_HTTP_ADDR).
    type: str
    version_added: 2.0.0
  use:
    description: The recipes whose objects are added to the estate, each with its values.
    elements: dict
    suboptions:
      for_each:
        description: Further values, for each of which the recipe is used once. They win over those in O(use.with).
        elements: dict
        type: list
      recipe:
        description: The name of one of the estate's recipes, or of a built-in one such as C(keyward/vault).
        required: true
        type: str
      with:
        description: A text for each parameter that is required, or that is not to have its default.
        type: dict
    type: list
    version_added: 1.2.0
  validate_certs:
    description: Whether to verify the agent's certificate. It falls back on E(CONSUL_HTTP_SSL_VERIFY), and then on
      V(true).
    type: bool
seealso:
  - module: keyward.consul.consul_acl_info
  - module: keyward.consul.consul_acl_access
  - module: keyward.consul.consul_acl_audit
short_description: Bring a whole Consul ACL estate to a declared state
"""

EXAMPLES = r"""
- name: Keep the platform team's ACLs
  keyward.consul.consul_acl_sync:
    owner: platform
    prune: true
    policies:
      - name: shop
        rules: [{service: shop, policy: write}]
    roles:
      - {name: shop, policies: [shop]}
    tokens:
      - {name: shop, roles: [shop]}
    expect:
      - {token: shop, cannot: read, key_prefix: secret/}
"""

RETURN = r"""
access_changes:
  contains:
    access:
      description: The levels that change.
      type: list
    datacenters:
      description: The datacenters, unless it is for all of them.
      type: list
    direction:
      description: It is O(gains), C(loses) or C(unknown).
      type: str
    except:
      description: The names that are left out, if any, each with RV(access_changes.name) and
        RV(access_changes.prefix).
      type: list
    name:
      description: The name, or the prefix.
      type: str
    prefix:
      description: Whether the change is for every name under RV(access_changes.name).
      type: bool
    reason:
      description: Why the direction is unknown, if it is.
      type: str
    resource:
      description: The resource. It is empty if nothing can be said.
      type: str
    shared_except:
      description: A list of 100 or more further names that several changes leave out. C(list) is its number. The
        first change that has it also has its C(names), in the form of RV(access_changes.except).
      type: dict
    text:
      description: The change in one line.
      type: str
    tokens:
      description: The names of the tokens.
      type: list
  description: Who gains or loses which access. After a failure, it covers what was really written.
  elements: dict
  returned: success, a refusal, or a failure after a write
  sample:
    - access:
        - read
      direction: gains
      name: a
      prefix: false
      resource: key
      text: token web GAINS read on key "a"
      tokens:
        - web
  type: list
access_changes_omitted:
  description: How many elements the limit has cut from RV(access_changes).
  returned: access_changes_limit is given
  sample: 0
  type: int
  version_added: 1.1.0
changes:
  contains:
    destination:
      description: The service that it connects to, or V(*).
      type: str
    generation:
      description: The generation, for a token that has been rotated.
      type: int
    kind:
      description: The kind of object, such as C(policy), or C(intention).
      type: str
    name:
      description: Its name. That of an intention is like C(web => db).
      type: str
    operation:
      description: It is C(create), C(update) or C(remove).
      type: str
    peer:
      description: The peer that it is in, if any.
      type: str
    source:
      description: The service that connects, or V(*).
      type: str
  description: What was written, in order.
  elements: dict
  returned: success, a refusal, or a failure after a write
  sample:
    - kind: policy
      name: shop
      operation: create
  type: list
checksum:
  description: A text that identifies the plan. Pass it to O(plan_checksum) to apply exactly that plan.
  returned: success, or a refusal
  sample: 5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f5f
  type: str
connection_changes:
  contains:
    after:
      description: The verdict after it.
      type: str
    before:
      description: The verdict before the change. It is C(allowed), C(denied), C(unknown), or C(partial) for some
        requests.
      type: str
    destination:
      description: The service that it connects to, or V(*).
      type: str
    direction:
      description: It is O(gains), C(loses) or C(unknown).
      type: str
    except:
      description: The connections that a V(*) does not stand for, if any, each with RV(connection_changes.source) and
        RV(connection_changes.destination).
      type: list
    peer:
      description: The peer that it is in, if any.
      type: str
    source:
      description: The service that connects, or V(*).
      type: str
    text:
      description: The change in one line.
      type: str
  description: Which connections between services open or close. No connection is in two elements.
  elements: dict
  returned: success, a refusal, or a failure after a write
  sample:
    - after: allowed
      before: denied
      destination: db
      direction: gains
      source: web
      text: service web GAINS connections to db
  type: list
  version_added: 2.0.0
drift:
  contains:
    destination:
      description: The service that it connects to, or V(*).
      type: str
    file:
      description: The file that declares it, or that used to.
      type: str
    generation:
      description: The generation, for a token that has been rotated.
      type: int
    kind:
      description: The kind of object, such as C(policy), or C(intention).
      type: str
    name:
      description: Its name. That of an intention is like C(web => db).
      type: str
    peer:
      description: The peer that it is in, if any.
      type: str
    reason:
      description: Why it was not written.
      type: str
    source:
      description: The service that connects, or V(*).
      type: str
  description: The objects that differ from the files, and that O(since) has left as they are.
  elements: dict
  returned: success, or a refusal
  sample:
    - file: acl/shop.yml
      kind: token
      name: shop
      reason: it needs role "shop", which is left out
  type: list
  version_added: 2.0.0
kept:
  contains:
    generation:
      description: The generation, for a token that has been rotated.
      type: int
    kind:
      description: The kind of object, such as C(policy), or C(intention).
      type: str
    name:
      description: Its name. That of an intention is like C(web => db).
      type: str
    reason:
      description: Why it stays, and what would remove it.
      type: str
  description: The objects that O(prune) wanted to remove, and did not.
  elements: dict
  returned: success, or a refusal
  sample:
    - kind: policy
      name: old
      reason: role "web" still uses it
  type: list
  version_added: 1.2.0
login_changes:
  contains:
    access:
      description: The levels that change.
      type: list
    auth_method:
      description: The auth method of the logins.
      type: str
    conditions:
      description: What must be true of a login. Without any, all are meant.
      type: list
    datacenters:
      description: The datacenters, unless it is for all of them.
      type: list
    direction:
      description: It is O(gains), C(loses) or C(unknown).
      type: str
    except:
      description: The names that are left out, if any, each with RV(login_changes.name) and RV(login_changes.prefix).
      type: list
    issuer:
      description: The name of the issuer, if the change is about one.
      type: str
    name:
      description: The name, or the prefix.
      type: str
    prefix:
      description: Whether the change is for every name under RV(login_changes.name).
      type: bool
    reason:
      description: Why the direction is unknown, if it is.
      type: str
    resource:
      description: The resource. It is empty if nothing can be said.
      type: str
    text:
      description: The change in one line.
      type: str
  description: What the tokens of future logins, and those of issuers, gain or lose.
  elements: dict
  returned: success, or a refusal
  sample:
    - access:
        - read
      auth_method: ci
      conditions: []
      direction: gains
      name: ""
      prefix: false
      resource: acl
      text: logins to "ci" GAIN read on acl
  type: list
  version_added: 1.1.0
refused:
  description: It is true if a guard stopped the plan before any write. The other results then say what it would have
    done.
  returned: a refusal
  sample: true
  type: bool
  version_added: 1.1.0
remarks:
  contains:
    direction:
      description: It is O(gains), C(loses), C(unknown), or empty if no access changes.
      type: str
    text:
      description: The remark in one line.
      type: str
  description: What the other results do not show, such as a rename, or what the reader of a secret file gains. These
    are no part of the checksum.
  elements: dict
  returned: success, or a refusal
  sample:
    - direction: ""
      text: token "shop" is renamed to "store"
  type: list
  version_added: 1.2.0
secrets:
  description: The current secret of each listed token that has no C(secret_file). The key is the token's name, or
    else its accessor.
  returned: return_secrets is true
  sample:
    shop: 00000000-0000-4000-8000-000000000000
  type: dict
summary:
  contains:
    create:
      description: The number of new objects.
      type: int
    remove:
      description: The number of removed objects.
      type: int
    update:
      description: The number of changed objects.
      type: int
  description: How many changes there are.
  returned: success, a refusal, or a failure after a write
  sample:
    create: 1
    remove: 0
    update: 0
  type: dict
transient_access:
  description: The access that a token has only between two writes, in the same form as RV(access_changes). It is
    empty unless no safe order of the writes was found.
  returned: success, or a refusal
  sample: []
  type: list
  version_added: 1.1.0
unmanaged:
  contains:
    destination:
      description: The service that it connects to, or V(*).
      type: str
    generation:
      description: The generation, for a token that has been rotated.
      type: int
    id:
      description: Its ID. An intention has none.
      type: str
    kind:
      description: The kind of object, such as C(policy), or C(intention).
      type: str
    name:
      description: Its name. That of an intention is like C(web => db).
      type: str
    peer:
      description: The peer that it is in, if any.
      type: str
    source:
      description: The service that connects, or V(*).
      type: str
  description: The objects that are not listed and have no owner.
  elements: dict
  returned: success, or a refusal
  sample:
    - id: 00000000-0000-4000-8000-000000000000
      kind: policy
      name: old
  type: list
"""
