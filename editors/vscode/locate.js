// Finds the program to start. Given a bare name, the system would look in the open folder too:
// Windows always does, and the others do for a relative or an empty entry of PATH.
const fs = require("node:fs");
const paths = require("node:path");

const thisMachine = {
  isWindows: process.platform === "win32",
  searchPath: process.env.PATH ?? "",
  // Where a link leads, or nothing if that is not there.
  real(name) {
    return fs.existsSync(name) ? fs.realpathSync.native(name) : undefined;
  },
  isProgram(name) {
    try {
      fs.accessSync(name, fs.constants.X_OK);
      return fs.statSync(name).isFile();
    } catch {
      return false;
    }
  },
};

// The absolute path of `command`, or nothing. One inside the open `folders` counts only if
// `mayBeInside`, and a relative path then starts at the first of them.
function locate(command, folders, mayBeInside, machine = thisMachine) {
  const path = machine.isWindows ? paths.win32 : paths.posix;
  // On Windows, `\tools` and `C:tools` depend on the current folder too.
  const isAbsolute = (name) => (machine.isWindows ? /^([a-z]:|[\\/])[\\/]/i : /^\//).test(name);
  const spellings = (name) => [name, machine.real(name) ?? name];
  const holds = (folder, name) => {
    const way = path.relative(folder, name);
    return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way);
  };
  const isInside = (name) => {
    const names = [...spellings(name), ...spellings(path.dirname(name))];
    return folders.flatMap(spellings).some((folder) => names.some((each) => holds(folder, each)));
  };

  let places = [];
  if (isAbsolute(command)) {
    places = [command];
  } else if (command === path.basename(command)) {
    const entries = machine.searchPath.split(path.delimiter);
    const plain = entries.map((entry) => (machine.isWindows ? entry.replaceAll('"', "") : entry));
    places = plain.filter(isAbsolute).map((entry) => path.join(entry, command));
  } else if (folders.length) {
    places = mayBeInside ? [path.resolve(folders[0], command)] : [];
  }
  const endings = machine.isWindows && !/\.(exe|com)$/i.test(command) ? [".exe", ".com"] : [""];
  return places
    .flatMap((place) => endings.map((ending) => place + ending))
    .find((name) => machine.isProgram(name) && (mayBeInside || !isInside(name)));
}

module.exports = { locate };
