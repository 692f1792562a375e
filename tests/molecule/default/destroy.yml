---
- name: End the throwaway Consul
  hosts: localhost
  gather_facts: false
  tasks:
    - name: End it
      ansible.builtin.import_tasks: tasks/stop.yml
