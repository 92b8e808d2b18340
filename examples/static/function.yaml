apiVersion: funcflow.dev/v1alpha1
kind: Function
metadata:
  name: hello-static
spec:
  source:
    git:
      # A repository whose root is this folder. On the sandbox, `funcflow sandbox publish` prints the URL.
      url: https://git.example.com/team/hello-static.git
  invoke:
    method: GET
    expect: { status: 200, bodyContains: 'Hello, world!' }
