# Puts the keyward command on the controller's PATH. Run it again after an upgrade of the collection:
#   ansible-playbook keyward.consul.install_command
# For another folder, add: -e bin_dir=/usr/local/bin --become
---
- name: Install the keyward command
  hosts: localhost
  connection: local
  gather_facts: false
  vars:
    bin_dir: ~/.local/bin
    folder: "{{ bin_dir | expanduser | realpath }}"
  tasks:
    - name: Make the folder
      ansible.builtin.file:
        path: "{{ folder }}"
        state: directory
        mode: "0755"
      when: folder is not directory

    - name: Copy the command
      ansible.builtin.copy:
        src: "{{ lookup('keyward.consul.binary') }}"
        dest: "{{ folder }}/keyward"
        mode: "0755"

    - name: Say what is left to do
      ansible.builtin.debug:
        msg: "{{ folder }} is not on the PATH; add it in your shell's start-up file."
      when: folder not in lookup('ansible.builtin.env', 'PATH').split(':') | map('realpath')
