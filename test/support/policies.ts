import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { system, type Namespace } from './index.ts';

interface Rule {
  operation: 'CREATE' | 'CONNECT';
  resource: string;
  /** In CEL. Without it, every such request is refused. */
  allows?: string;
  message: string;
}

/** Has the API server refuse requests in one namespace, until the test ends. */
export async function enforce(ns: Namespace, { operation, resource, allows = 'false', message }: Rule): Promise<void> {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1', metadata: { name: ns.name } };
  const rule = { apiGroups: [''], apiVersions: ['v1'], operations: [operation], resources: [resource] };
  const policies = {
    ValidatingAdmissionPolicy: {
      matchConstraints: { resourceRules: [rule] },
      validations: [{ expression: `request.namespace != '${ns.name}' || ${allows}`, message }],
    },
    ValidatingAdmissionPolicyBinding: { policyName: ns.name, validationActions: ['Deny'] },
  };
  for (const [kind, spec] of Object.entries(policies)) {
    await system.apply({ ...common, kind, spec });
    onTestFinished(() => system.delete(kind, ns.name));
  }
  // The API server takes a second to load a policy.
  await sleep(2000);
}
