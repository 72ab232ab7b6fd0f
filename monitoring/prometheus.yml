# For the compose profile. Elsewhere, list each node's admin port and keep the job's name.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: tillgate
    static_configs:
      - targets: [gateway:8081]
