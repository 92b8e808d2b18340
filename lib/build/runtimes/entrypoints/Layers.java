import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import java.util.jar.*;
import java.util.stream.*;

/** Parts what is shipped into the project's files and its libraries, which are two layers of one folder. */
class Layers {
  private static final String BOOT_CLASSES = "BOOT-INF/classes/", BOOT_LIBRARIES = "BOOT-INF/lib/";

  final Path root, app, libraries;
  /** The names of the jars that this build made. */
  final Set<String> built = new HashSet<>();

  Layers(Path root, Path app, Path libraries) {
    this.root = root;
    this.app = app;
    this.libraries = libraries;
  }

  /** Quarkus puts the group before a jar's name. */
  private boolean isLibrary(Path path) {
    String name = path.getFileName().toString();
    return name.endsWith(".jar") && built.stream().noneMatch(own -> name.equals(own) || name.endsWith("." + own));
  }

  Path place(Path layer, Path path) throws IOException {
    Path target = layer.resolve(root.relativize(path));
    Files.createDirectories(target.getParent());
    return target;
  }

  /** Ships a file or folder where it is. Quarkus keeps the project's own jars outside its `lib`. */
  void copy(Path from) throws IOException {
    for (Path path : Files.walk(from).collect(Collectors.toList())) {
      if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) continue;
      boolean isApart = isLibrary(path) && !path.toString().matches(".*/quarkus-app/(?!lib/).*");
      Path target = place(isApart ? libraries : app, path);
      if (Files.notExists(target, LinkOption.NOFOLLOW_LINKS)) Files.copy(path, target, LinkOption.NOFOLLOW_LINKS);
    }
  }

  /** Returns where the library is when the function runs. Jars of two groups can have one name. */
  private Path addLibrary(String name, byte[] content) throws IOException {
    Path path = root.resolve(".funcflow/lib").resolve(Paths.get(name).getFileName());
    Path target = place(isLibrary(path) ? libraries : app, path);
    if (Files.exists(target) && !Arrays.equals(Files.readAllBytes(target), content)) return addLibrary("_" + path.getFileName(), content);
    Files.write(target, content);
    return path;
  }

  /** Ships a jar under its own name, with its dependencies beside it and named in its Class-Path. */
  void shipRunnable(Jar jar) throws IOException, URISyntaxException {
    Attributes header = jar.manifest.getMainAttributes();
    String main = jar.attribute("Main-Class");
    boolean isBoot = jar.attribute("Start-Class") != null;
    if (jar.path.endsWith("quarkus-app/quarkus-run.jar")) {
      copy(jar.path.getParent());
    } else if (!jar.path.toString().endsWith(".jar") || isBoot && !(main.endsWith(".JarLauncher") && isPlainZip(jar.path))) {
      copy(jar.path);
    } else {
      SortedMap<String, String> entries = new TreeMap<>();
      if (!isBoot) for (String name : jar.names()) entries.put(name, name);
      List<Path> added = isBoot ? unnest(jar, entries) : copyClassPath(jar) ? new ArrayList<>() : separate(jar, entries);
      List<String> classPath = new ArrayList<>();
      for (Path library : added)
        classPath.add(new URI(null, null, jar.path.getParent().relativize(library).toString(), null).toASCIIString());
      if (jar.attribute("Class-Path") != null) classPath.add(jar.attribute("Class-Path"));
      if (!classPath.isEmpty()) header.putValue("Class-Path", String.join(" ", classPath));
      jar.write(place(app, jar.path), jar.manifest, entries);
    }
  }

  /** Spring Boot can put a shell script before the archive. */
  private static boolean isPlainZip(Path path) throws IOException {
    try (InputStream in = Files.newInputStream(path)) {
      return in.read() == 'P';
    }
  }

  /** True if the build itself put the dependencies where the jar's Class-Path looks. */
  private boolean copyClassPath(Jar jar) throws IOException {
    boolean found = false;
    for (String entry : Objects.toString(jar.attribute("Class-Path"), "").split(" +")) {
      Path path = jar.path.resolveSibling(URLDecoder.decode(entry.replace("+", "%2B"), "UTF-8")).normalize();
      if (!path.startsWith(root) || jar.path.startsWith(path) || Files.notExists(path)) continue;
      copy(path);
      found |= entry.endsWith(".jar");
    }
    return found;
  }

  /** Gives a Spring Boot jar the layout of Spring's own `extract` tool, which older versions lack. */
  private List<Path> unnest(Jar jar, SortedMap<String, String> entries) throws IOException {
    List<Path> classPath = new ArrayList<>();
    for (String name : jar.names()) {
      if (name.startsWith(BOOT_CLASSES)) entries.put(name.substring(BOOT_CLASSES.length()), name);
      else if (name.startsWith(BOOT_LIBRARIES) && name.endsWith(".jar")) classPath.add(addLibrary(name, jar.read(name)));
      else if (!name.matches("BOOT-INF/.*|org/(springframework/(boot/(loader/.*)?)?)?|.*\\.spi\\.FileSystemProvider")) entries.putIfAbsent(name, name);
    }
    Attributes header = jar.manifest.getMainAttributes();
    header.putValue("Main-Class", jar.attribute("Start-Class"));
    header.keySet().removeIf(name -> name.toString().matches("Start-Class|Spring-Boot-(?!Version|Native).*"));
    return classPath;
  }

  /** A thin jar gets its dependencies. A shaded one gives up their classes, and keeps the resources that it merged. */
  private List<Path> separate(Jar jar, SortedMap<String, String> entries) throws IOException {
    List<Path> classPath = new ArrayList<>();
    SortedMap<String, String> merged = new TreeMap<>();
    for (Path dependency : jar.dependencies()) {
      if (!isMergedInto(jar, dependency)) classPath.add(addLibrary(dependency.toString(), Files.readAllBytes(dependency)));
      else if (isLibrary(dependency)) for (String name : jar.classesFrom(Collections.singletonList(dependency))) merged.put(name, name);
    }
    if (merged.isEmpty()) return classPath;
    entries.keySet().removeAll(merged.keySet());
    // Frameworks find a package's classes by its folder's entry.
    for (String name : jar.names()) if (name.endsWith("/") && !merged.subMap(name, name + '\uffff').isEmpty()) merged.put(name, name);
    Manifest header = new Manifest();
    header.getMainAttributes().putValue("Manifest-Version", "1.0");
    header.getMainAttributes().putValue("Multi-Release", Objects.toString(jar.attribute("Multi-Release"), "false"));
    Path path = root.resolve(".funcflow/lib/" + root.relativize(jar.output).toString().replace('/', '-') + "-shaded.jar");
    for (int count = 2; Files.exists(place(libraries, path)); count++) path = path.resolveSibling(count + "-" + path.getFileName());
    jar.write(place(libraries, path), header, merged);
    classPath.add(0, path);
    return classPath;
  }

  /** A project may replace a few of a library's files, so most of them must be there. */
  private static boolean isMergedInto(Jar jar, Path dependency) throws IOException {
    try (JarFile library = new JarFile(dependency.toFile(), false)) {
      List<String> names = library.stream().map(JarEntry::getName).filter(name -> !name.matches(".*/|META-INF/[^/]*")).collect(Collectors.toList());
      return 2 * names.stream().filter(name -> jar.file.getEntry(name) != null).count() > names.size();
    }
  }
}
