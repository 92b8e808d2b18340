import java.io.*;
import java.lang.reflect.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.jar.*;
import java.util.zip.*;

/** A jar or war that the build made. Like the other helpers, it is written for Java 8. */
class Jar {
  final Path path;
  /** The `target` or `build` folder that it is in. */
  final Path output;
  final JarFile file;
  final Manifest manifest;

  Jar(Path path, Path output) throws IOException {
    this.path = path;
    this.output = output;
    file = new JarFile(path.toFile(), false);
    manifest = file.getManifest() == null ? new Manifest() : file.getManifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
  }

  String attribute(String name) {
    return manifest.getMainAttributes().getValue(name);
  }

  List<String> names() {
    List<String> names = new ArrayList<>();
    for (JarEntry entry : Collections.list(file.entries())) names.add(entry.getName());
    return names;
  }

  byte[] read(String name) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (InputStream in = file.getInputStream(file.getEntry(name))) {
      byte[] buffer = new byte[8192];
      for (int count; (count = in.read(buffer)) > 0; ) bytes.write(buffer, 0, count);
    }
    return bytes.toByteArray();
  }

  /** What the build tool wrote down about this jar's project. */
  String note(String name) throws IOException {
    Path note = output.resolve("funcflow." + name);
    return Files.exists(note) ? new String(Files.readAllBytes(note), "UTF-8").trim() : "";
  }

  List<Path> dependencies() throws IOException {
    List<Path> paths = new ArrayList<>();
    for (String entry : note("classpath").split(":")) if (entry.endsWith(".jar")) paths.add(Paths.get(entry));
    return paths;
  }

  /** The classes of these jars that were merged into this one. */
  Set<String> classesFrom(List<Path> jars) throws IOException {
    Set<String> merged = new TreeSet<>();
    for (Path jar : jars) {
      try (ZipFile zip = new ZipFile(jar.toFile())) {
        for (ZipEntry entry : Collections.list(zip.entries())) {
          String name = entry.getName();
          if (name.endsWith(".class") && !name.endsWith("-info.class") && file.getEntry(name) != null) merged.add(name);
        }
      }
    }
    return merged;
  }

  /** Its own classes with a main method. None of them is initialised. */
  List<String> mainClasses() throws IOException {
    List<URL> urls = new ArrayList<>(Collections.singleton(path.toUri().toURL()));
    for (Path dependency : dependencies()) urls.add(dependency.toUri().toURL());
    Set<String> foreign = classesFrom(dependencies());
    Set<String> statics = new TreeSet<>(), others = new TreeSet<>();
    try (URLClassLoader loader = new URLClassLoader(urls.toArray(new URL[0]), ClassLoader.getSystemClassLoader().getParent())) {
      for (String name : names()) {
        if (!name.endsWith(".class") || foreign.contains(name)) continue;
        if (!new String(read(name), "ISO-8859-1").contains("\0\4main")) continue;
        String className = name.substring(0, name.length() - ".class".length()).replace('/', '.');
        try {
          for (Method method : Class.forName(className, false, loader).getDeclaredMethods()) {
            if (!method.getName().equals("main") || method.getReturnType() != void.class) continue;
            (Modifier.isStatic(method.getModifiers()) ? statics : others).add(className);
          }
        } catch (ClassNotFoundException | LinkageError unusable) {
          // The JVM could not start it either.
        }
      }
    }
    return new ArrayList<>(statics.isEmpty() ? others : statics);
  }

  /** Writes entries, given as new name to old, with fixed order and times. The layer is compressed, so they are not. */
  void write(Path target, Manifest header, SortedMap<String, String> entries) throws IOException {
    Files.createDirectories(target.getParent());
    try (ZipOutputStream out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(target)))) {
      out.setLevel(0);
      out.putNextEntry(entry(JarFile.MANIFEST_NAME));
      header.write(out);
      for (Map.Entry<String, String> names : entries.entrySet()) {
        // A signature does not hold for another manifest.
        if (names.getKey().matches("|META-INF/(MANIFEST\\.MF|INDEX\\.LIST|[^/]*\\.(SF|RSA|DSA|EC))")) continue;
        out.putNextEntry(entry(names.getKey()));
        out.write(read(names.getValue()));
      }
    }
  }

  private static ZipEntry entry(String name) {
    ZipEntry entry = new ZipEntry(name);
    entry.setTime(318211200000L);
    return entry;
  }
}
