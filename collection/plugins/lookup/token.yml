# Generated from the option schema by make generate; do not edit.
---
DOCUMENTATION:
  author: Keyward contributors (!UNKNOWN)
  description:
    - Returns the current secret of each token that it is given. It only reads, and it runs on the controller.
    - A token that does not exist is an error. With C(--check), the lookup warns and returns the placeholder
        C(00000000-0000-0000-0000-000000000000) instead, because an earlier task may be the one that makes the token.
    - Consul shows secrets only to a caller with C(acl = "write"). With C(--check), a caller without that gets the
        placeholder too.
    - A lookup sees neither C(module_defaults) nor a task's C(environment). Give the connection options as keywords,
        or set the C(CONSUL_) variables on the controller.
  name: token
  options:
    _terms:
      description: The name, description or accessor of each token.
      elements: str
      required: true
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
    datacenter:
      description: The datacenter to ask, and in which access is evaluated. It falls back on the agent's own.
      type: str
    generation:
      description: The generation of a rotated token. If it is omitted, the newest is meant.
      type: int
    headers:
      description: HTTP headers to send with every request, for a gateway in front of the agent. Their values count as
        secrets.
      type: dict
    host:
      description: The agent's host, or a complete address such as C(unix:///run/consul.sock). It falls back on
        E(CONSUL_HTTP_ADDR), and then on C(localhost).
      type: str
    login:
      description: A login to an auth method, whose token the task acts with in place of O(mgmt_token). The task
        always logs out again.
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
    mgmt_token:
      aliases:
        - token
      description: The secret of the token that the task acts with. It falls back on E(CONSUL_HTTP_TOKEN_FILE), and
        then on E(CONSUL_HTTP_TOKEN).
      type: str
    namespace:
      description: The Enterprise namespace. It falls back on E(CONSUL_NAMESPACE).
      type: str
    partition:
      description: The Enterprise partition. It falls back on E(CONSUL_PARTITION).
      type: str
    port:
      description: The agent's port. It falls back on E(CONSUL_HTTP_ADDR), and then on V(8500).
      type: int
    scheme:
      choices:
        - http
        - https
      description: The protocol to use. It falls back on E(CONSUL_HTTP_ADDR) and E(CONSUL_HTTP_SSL), and then on
        V(http).
      type: str
    timeout:
      default: 60
      description: How many seconds to keep waiting for an answer, for a leader, or for other runs to finish writing.
        If it is omitted, the task waits for any number of other runs, as long as none of them takes longer than the
        default.
      type: int
    tls_server_name:
      description: The name to expect in the agent's certificate. It falls back on E(CONSUL_TLS_SERVER_NAME).
      type: str
    url:
      description: The agent's address, as C(HOST:PORT) or C(SCHEME://HOST:PORT). O(host), O(port) and O(scheme) win
        over its parts, and it wins over E(CONSUL_HTTP_ADDR).
      type: str
      version_added: 2.0.0
    validate_certs:
      description: Whether to verify the agent's certificate. It falls back on E(CONSUL_HTTP_SSL_VERIFY), and then on
        V(true).
      type: bool
  seealso:
    - module: keyward.consul.consul_token
    - module: keyward.consul.consul_acl
  short_description: Read the secret of a Consul token
  version_added: 1.1.0
EXAMPLES: |
  - name: Make a token
    keyward.consul.consul_token:
      name: billing
      service_identities: [billing]

  - name: Put its secret into the service's configuration
    ansible.builtin.copy:
      content: "CONSUL_HTTP_TOKEN={{ lookup('keyward.consul.token', 'billing') }}\n"
      dest: ~/billing.env
      mode: "0600"
    diff: false
RETURN:
  _value:
    description: The secrets.
    type: list
