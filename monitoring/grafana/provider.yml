apiVersion: 1
providers:
  - name: Tillgate
    type: file
    options: { path: /etc/grafana/dashboards }
