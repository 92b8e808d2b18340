# npm_as_locked FLAG...: `npm ci` starts from nothing. So an earlier install is updated in place, and is kept if each
# package in it is then the lock file's.
npm_as_locked() {
  if [ -e node_modules/.package-lock.json ] && npm install --no-save --prefer-offline "$@" && node -e '
    const read = (file) => JSON.parse(fs.readFileSync(file, "utf8").trim()).packages ?? {};
    const locked = read(fs.existsSync("npm-shrinkwrap.json") ? "npm-shrinkwrap.json" : "package-lock.json");
    const differs = ([path, { version, integrity, resolved }]) =>
      !locked[path] || path.includes("node_modules/") && (locked[path].version !== version ||
        (locked[path].integrity ? locked[path].integrity !== integrity : locked[path].resolved && locked[path].resolved !== resolved));
    process.exit(Object.entries(read("node_modules/.package-lock.json")).some(differs) ? 1 : 0)'; then
    return
  fi
  npm ci "$@"
}
