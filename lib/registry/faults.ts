import { terminal, transient } from '../support/errors.ts';
import { explainGuard } from '../support/guard.ts';
import { cut } from '../support/text.ts';
import { parseImageName } from './image-name.ts';
import { OPERATOR_LOGIN, type Keychain } from './keychain.ts';

/** Classes what a registry, crane or cosign said about a call that touched these images. */
export function registryFault(keychain: Keychain, images: string[], text: string): Error {
  const last = text.slice(Math.max(0, text.lastIndexOf('Error: '))).trim();
  const said = cut(explainGuard(last.replace(/\s+/g, ' ')), 500);
  const image =
    images.findLast((candidate) => last.includes(parseImageName(candidate).repository.replace(/^[^/]*/, ''))) ??
    images[0] ??
    '';
  const { repository, host } = parseImageName(image);
  if (/UNAUTHORIZED|DENIED|401 Unauthorized|403 Forbidden/.test(last)) {
    const source = keychain.loginFor(repository)?.source ?? 'a dockerconfigjson Secret, and name it in build.secretRef';
    // No watch tells of a renewed registrySecret: the kubelet replaces its file, and a later attempt reads that.
    return (source === OPERATOR_LOGIN ? transient : terminal)(
      'AuthenticationFailed',
      `${repository} refused access; put a working credential in ${source}. ${said}`,
    );
  }
  if (/NAME_UNKNOWN/.test(last) && /blobs\/uploads/.test(last)) {
    return terminal(
      'RepositoryMissing',
      `${host} makes no repository on a push; create ${repository} there, and send retry. ${said}`,
    );
  }
  if (/NAME_INVALID|MANIFEST_INVALID|UNSUPPORTED|413 (Payload|Request Entity|Content) Too Large/.test(last)) {
    return terminal(
      'RegistryRefused',
      `${host} refused ${repository}; change that in the registry, or name another in build.repository. ${said}`,
    );
  }
  if (/MANIFEST_UNKNOWN|NAME_UNKNOWN|NOT_FOUND|404 Not Found/.test(last) && !/BLOB_(UPLOAD_)?UNKNOWN/.test(last)) {
    return terminal('ImageNotFound', `the image ${image} does not exist; check its name and tag`);
  }
  if (/no child with platform/.test(last)) {
    return terminal('PlatformMissing', `the image ${image} has no variant for the nodes' platform; use one that has`);
  }
  if (/x509:|self.signed certificate|unable to (verify|get).* certificate|certificate's altnames/.test(last)) {
    return terminal(
      'CertificateUntrusted',
      `the certificate of ${host} is not trusted; add its CA to the chart's caBundle`,
    );
  }
  return transient('RegistryUnavailable', `the registry ${host} is unavailable: ${said}`);
}
