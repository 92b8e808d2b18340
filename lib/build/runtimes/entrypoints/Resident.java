import java.io.*;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.net.*;
import java.nio.file.*;
import java.util.*;

/**
 * Resident FOLDER: stays in a builder and does what `mvn` does, without starting a JVM each time. It reads arguments
 * from one pipe in FOLDER and prints to another. It writes the file `done` after a build that passed, and ends after any other.
 */
class Resident {
  /** A large project's Maven would hold too much of the node while it idles. */
  private static final long MOST_BYTES = 400_000_000;

  public static void main(String[] args) throws Exception {
    Path place = Paths.get(args[0]);
    // A jar that a build replaces must be read again.
    new URL("jar:file:/!/").openConnection().setDefaultUseCaches(false);
    Object launcher = Class.forName("org.codehaus.plexus.classworlds.launcher.Launcher").getConstructor().newInstance();
    call(launcher, "configure", new FileInputStream(System.getProperty("classworlds.conf")));
    Object world = call(launcher, "getWorld");
    Class<?> cli = (Class<?>) call(launcher, "getMainClass");
    Thread.currentThread().setContextClassLoader(cli.getClassLoader());
    Properties properties = System.getProperties();
    MemoryMXBean memory = ManagementFactory.getMemoryMXBean();

    do {
      String[] arguments = Files.readAllLines(place.resolve("requests")).toArray(new String[0]);
      System.setProperties((Properties) properties.clone());
      try (PrintStream output = new PrintStream(new FileOutputStream(place.resolve("output").toFile()), true)) {
        Object maven = cli.getConstructor(world.getClass()).newInstance(world);
        if (!call(maven, "doMain", arguments, System.getProperty("user.dir"), output, output).equals(0)) break;
        Files.createFile(place.resolve("done"));
      }
      // The rest of the build comes first.
      Thread.sleep(500);
      System.gc();
    } while (memory.getHeapMemoryUsage().getCommitted() + memory.getNonHeapMemoryUsage().getCommitted() < MOST_BYTES);
    System.exit(0);
  }

  /** Maven is not on the class path when this is compiled. */
  private static Object call(Object target, String name, Object... arguments) throws Exception {
    return Arrays.stream(target.getClass().getMethods())
        .filter(method -> method.getName().equals(name) && method.getParameterCount() == arguments.length)
        .findFirst().get().invoke(target, arguments);
  }
}
