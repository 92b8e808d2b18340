import java.io.*;
import java.nio.file.*;
import java.security.KeyStore;
import java.security.cert.*;
import java.util.*;
import java.util.regex.*;

/** Trust PEM STORE: makes a trust store from a bundle. keytool would start a JVM for each certificate. */
class Trust {
  public static void main(String[] args) throws Exception {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    CertificateFactory factory = CertificateFactory.getInstance("X.509");
    String bundle = new String(Files.readAllBytes(Paths.get(args[0])), "ISO-8859-1");
    Matcher pem = Pattern.compile("-----BEGIN CERTIFICATE-----([^-]*)-").matcher(bundle);
    while (pem.find()) {
      InputStream der = new ByteArrayInputStream(Base64.getMimeDecoder().decode(pem.group(1)));
      store.setCertificateEntry("ca-" + store.size(), factory.generateCertificate(der));
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    store.store(bytes, "changeit".toCharArray());
    Files.write(Paths.get(args[1]), bytes.toByteArray());
  }
}
