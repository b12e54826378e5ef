$schema: /openshift/openshift-cluster-manager-environment-1.yml
name: production
url: https://ocm.example.com
accessTokenUrl: https://sso.example.com/token
accessTokenClientId: team-labels
accessTokenClientSecret: {path: ocm, field: client_secret}
