---
prerun: false
driver:
  name: default
platforms:
  - name: consul
provisioner:
  name: ansible
  inventory:
    host_vars:
      consul:
        ansible_connection: local
        ansible_python_interpreter: "{{ ansible_playbook_python }}"
  playbooks:
    create: ../default/create.yml
    destroy: ../default/destroy.yml
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
