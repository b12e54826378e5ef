---
$schema: /app-interface/app-interface-settings-1.yml
labels: {}
name: orchard
description: Settings for the Orchard fleet
repoUrl: https://git.example.com/platform/app-interface
vault: false
kubeBinary: oc
saasDeployJobTemplate: saas-deploy
hashLength: 7
