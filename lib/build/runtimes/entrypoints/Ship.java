import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.stream.*;

/**
 * Ship ROOT APP LIBRARIES NAME MODE MAIN-CLASS: ships the project in the current folder, whose build wrote to folders
 * called NAME. In the mode `choose` it links the one jar to run; in `all`, the project's own command does the choosing.
 */
class Ship {
  private static final String SOURCES = "(.*/)?(src/(test|it|main/(java|kotlin|scala|groovy))|\\.(funcflow|mvn|gradle|kotlin)|gradle/wrapper|buildSrc|node_modules)"
      + "|settings\\.xml|gradle\\.properties";
  private static final String LEFTOVERS = "funcflow\\..*|maven-.*|generated.*|test-.*|.*\\.original|original-.*|.*-(sources|javadoc|tests)\\.jar"
      + "|tmp|reports|kotlin|archive-tmp|quarkus|quarkus-build|node|.*-markers";

  public static void main(String[] args) throws Exception {
    Layers layers = new Layers(Paths.get(args[0]), Paths.get(args[1]), Paths.get(args[2]));
    Path here = Paths.get("").toAbsolutePath();
    List<Path> outputs = new ArrayList<>(), files = new ArrayList<>();
    explore(layers.root, args[3], outputs, files);
    for (Path output : outputs) for (Path jar : archivesIn(output)) layers.built.add(jar.getFileName().toString());
    outputs.removeIf(output -> !output.startsWith(here));
    for (Path file : files) if (file.startsWith(here)) layers.copy(file);

    if (args[4].equals("choose")) {
      Jar jar = choose(here, args[3], outputs, args[5]);
      System.out.println("The function runs " + here.relativize(jar.path));
      layers.shipRunnable(jar);
      Path link = layers.root.resolve(".funcflow/app.jar");
      Files.createSymbolicLink(layers.place(layers.app, link), link.getParent().relativize(jar.path));
      return;
    }
    for (Path output : outputs) {
      for (Jar jar : jarsIn(output)) if (jar.attribute("Main-Class") != null) layers.shipRunnable(jar);
      for (Path path : list(output)) if (!path.getFileName().toString().matches(LEFTOVERS)) layers.copy(path);
    }
  }

  private static List<Path> list(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) return new ArrayList<>();
    try (Stream<Path> paths = Files.list(folder)) {
      return paths.sorted().collect(Collectors.toList());
    }
  }

  /** Finds the build's folders, and the files that a program might open. */
  private static void explore(Path folder, String name, List<Path> outputs, List<Path> files) throws IOException {
    for (Path path : list(folder)) {
      if (path.toString().matches(SOURCES) || path.getFileName().toString().matches(SOURCES)) continue;
      if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) files.add(path);
      else if (path.endsWith(name) && (Files.exists(folder.resolve("pom.xml")) || Files.exists(path.resolve("tmp")))) outputs.add(path);
      else explore(path, name, outputs, files);
    }
  }

  private static List<Path> archivesIn(Path output) throws IOException {
    List<Path> paths = list(output);
    if (output.endsWith("build")) paths.addAll(list(output.resolve("libs")));
    paths.removeIf(path -> !path.toString().matches(".*\\.[jw]ar") || path.getFileName().toString().matches(LEFTOVERS) || !Files.isRegularFile(path));
    return paths;
  }

  /** The fullest first, which is the one with its dependencies in it. */
  private static List<Jar> jarsIn(Path output) throws IOException {
    Path quarkus = output.resolve("quarkus-app/quarkus-run.jar");
    List<Jar> jars = new ArrayList<>();
    for (Path path : Files.exists(quarkus) ? Collections.singletonList(quarkus) : archivesIn(output)) jars.add(new Jar(path, output));
    jars.sort(Comparator.comparing(jar -> -jar.path.toFile().length()));
    return jars;
  }

  private static Jar choose(Path here, String name, List<Path> outputs, String declared) throws IOException {
    List<Jar> runnable = new ArrayList<>(), others = new ArrayList<>();
    for (Path output : outputs) {
      List<Jar> jars = jarsIn(output);
      Optional<Jar> named = jars.stream().filter(jar -> jar.attribute("Main-Class") != null).findFirst();
      if (named.isPresent() && output.getParent().equals(here)) return named.get();
      if (named.isPresent()) runnable.add(named.get());
      else jars.stream().filter(jar -> jar.path.toString().endsWith(".jar")).findFirst().ifPresent(others::add);
    }
    if (runnable.isEmpty()) for (Jar jar : others) if (setMainClass(jar, jar.note("main"))) runnable.add(jar);
    if (runnable.isEmpty()) for (Jar jar : others) if (setMainClass(jar, declared)) runnable.add(jar);
    if (runnable.size() == 1) return runnable.get(0);
    if (runnable.size() > 1) {
      String names = runnable.stream().map(jar -> here.relativize(jar.path).toString()).collect(Collectors.joining(", "));
      throw stop("Several modules can run (" + names + "); set source.git.path to one of them, or add a Procfile");
    }
    if (others.isEmpty()) throw stop("The build left no jar to run in " + name + "/; have it make one, or add a Procfile that says what to run");

    Map<String, Jar> mains = new TreeMap<>();
    for (Jar jar : others) for (String main : jar.mainClasses()) mains.put(main, jar);
    if (mains.isEmpty()) throw stop("No class has a main method; add one, or a Procfile that says what to run");
    if (mains.size() > 1) throw stop("Several classes have a main method (" + String.join(", ", mains.keySet()) + "); set the jar's Main-Class, or add a Procfile");
    mains.forEach((main, jar) -> setMainClass(jar, main));
    return mains.values().iterator().next();
  }

  private static boolean setMainClass(Jar jar, String name) {
    if (jar.file.getEntry(name.replace('.', '/') + ".class") == null) return false;
    jar.manifest.getMainAttributes().putValue("Main-Class", name);
    return true;
  }

  private static Error stop(String message) {
    System.err.println(message);
    System.exit(1);
    return new AssertionError();
  }
}
