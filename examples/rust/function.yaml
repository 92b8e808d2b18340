apiVersion: funcflow.dev/v1alpha1
kind: Function
metadata:
  name: hello-rust
spec:
  source:
    git:
      # A repository whose root is this folder. On the sandbox, `funcflow sandbox publish` prints the URL.
      url: https://git.example.com/team/hello-rust.git
  invoke:
    method: GET
    path: /?name=Ada
    expect: { status: 200, bodyContains: 'Hello, Ada!' }
