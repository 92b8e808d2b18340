import { entrypointFile } from '../../../lib/build/runtimes/runtime.ts';
import { caBundle } from '../../../src/sandbox/credentials.ts';
import { NODE_IP, PORTS } from '../../../src/sandbox/network.ts';
import { sandbox } from '../../support/sandbox.ts';
import { CA_FILE, FILES, outputOf } from '../pods.ts';
import { cachedLock } from './locks.ts';
import { defaultBases, INSTALLING, type Project } from './project.ts';

const GSON = '14.0 13.2 13.1 13.0 12.1 12.0 11.0 10.1 10 9.1 9.0'.split(' ');
const bases = defaultBases('java');

/** The JVM reads neither the proxy variables nor a CA file. A build is too short for its second compiler to pay. */
const MAVEN_OPTIONS = [
  '-XX:TieredStopAtLevel=1',
  '-Djavax.net.ssl.trustStore=/run/secrets/trust -Djavax.net.ssl.trustStoreType=JKS',
  `-Dhttps.proxyHost=${NODE_IP} -Dhttps.proxyPort=${PORTS.proxy} -Dmaven.resolver.transport=wagon`,
].join(' ');
const MOUNTS = '--mount=type=cache,target=/root/.m2 --mount=type=secret,id=trust';

export const java: Project = {
  title: 'Java',
  bases,
  dockerfile: ({ build, run }) => `FROM ${build} AS build
WORKDIR /app
ENV MAVEN_OPTS="${MAVEN_OPTIONS}"
COPY pom.xml ./
RUN ${MOUNTS} echo ${INSTALLING} && mvn -B -q dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory=/jars
COPY src src
RUN ${MOUNTS} mvn -B -q -Dmaven.test.skip package

FROM ${run}
ENTRYPOINT ["java", "-cp", "/app/*", "bench.Main"]
COPY --from=build /jars /app
COPY --from=build /app/target/bench-1.0.0.jar /app/
`,
  async secrets(space) {
    const files = { 'Trust.java': entrypointFile('Trust.java') };
    const script = `java ${FILES}/Trust.java ${CA_FILE} store && base64 store`;
    const store = await cachedLock([files, caBundle(sandbox)], () => outputOf(space, bases.build, files, script));
    return { trust: Buffer.from(store, 'base64') };
  },
  dependencies: async (change) => ({
    'pom.xml': `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>bench</artifactId>
  <version>1.0.0</version>
  <properties>
    <maven.compiler.release>21</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>
    <dependency>
      <groupId>com.google.code.gson</groupId>
      <artifactId>gson</artifactId>
      <version>2.${GSON[change]}</version>
    </dependency>
  </dependencies>
</project>
`,
  }),
  source: (version) => ({
    'src/main/java/bench/Main.java': `package bench;

import com.google.gson.Gson;
import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.Map;

public class Main {
  public static void main(String[] args) throws Exception {
    HttpServer server = HttpServer.create(new InetSocketAddress(8080), 0);
    server.createContext("/", exchange -> {
      byte[] body = new Gson().toJson(Map.of("version", "${version}")).getBytes();
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
      exchange.close();
    });
    server.start();
  }
}
`,
  }),
};
