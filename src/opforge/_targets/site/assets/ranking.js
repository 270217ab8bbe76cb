// Orders operators for a query: by name first, then by summary and parameters, then by docs.
{
  const { opsets, chosenOpset, versionIn } = window.site;

  // Keeps every offset, so that a match can be shown in the original text.
  const fold = (text) => text.replace(/[A-Z\u00c0-\u0129\u0391-\u042f]+/g, (run) => run.toLowerCase()).replace(/[-_]/g, " ");
  const squeeze = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wordsOfName = (name) =>
    (name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+|\p{N}+/gu) ?? []).map((word) => word.toLowerCase());

  function entryOf(operator) {
    const words = wordsOfName(operator.name);
    return {
      operator,
      words,
      initials: words.map((word) => word[0]).join(""),
      // An endpoint answers in full, and by its last part.
      names: [operator.name, ...operator.aliases.flatMap((name) => [name, name.split(".").at(-1)])].map(squeeze),
      parameters: operator.parameters.map(fold),
      summaries: operator.versions.map(({ summary }) => fold(summary)),
      docs: [],
    };
  }

  function addDocs(entry, docs) {
    entry.docs = docs.map(([since, text]) => ({ since, text, folded: fold(text) }));
  }

  // Whether this many letters changed, added, dropped or swapped make one word of the other.
  function near(a, b, slips) {
    if (Math.abs(a.length - b.length) > slips) return false;
    let same = 0;
    while (same < a.length && a[same] === b[same]) same++;
    if (same === a.length && same === b.length) return true;
    if (!slips) return false;
    const rest = (i, j) => near(a.slice(same + i), b.slice(same + j), slips - 1);
    const swapped = a[same] === b[same + 1] && a[same + 1] === b[same];
    return rest(1, 1) || rest(1, 0) || rest(0, 1) || (swapped && rest(2, 2));
  }
  const slipsIn = (word) => (word.length > 8 ? 2 : word.length > 3 ? 1 : 0);

  // Where a word of the text starts with this, or -1.
  function wordAt(text, sought) {
    let at = text.indexOf(sought);
    while (at > 0 && /[a-z0-9]/.test(text[at - 1])) at = text.indexOf(sought, at + 1);
    return at;
  }

  // "matrix multiplication" spells out MatMul, and "convolution" Conv.
  const spellsOut = (word, part) => part.length > 2 && word.startsWith(part);

  function nameScore({ names, words, initials }, query, summary) {
    const { squeezed } = query;
    if (!squeezed) return 0;
    if (names[0] === squeezed) return 1000;
    if (names.includes(squeezed)) return 900;
    if (names[0].startsWith(squeezed)) return 700;
    if (initials.length > 2 && initials === squeezed) return 650;
    if (names.some((name) => name.startsWith(squeezed))) return 620;
    const inOrder = query.words.every((word, at) => words[at] && (spellsOut(word, words[at]) || words[at].startsWith(word)));
    // One word alone must be borne out: "absent" does not spell out Abs.
    if (inOrder && (query.words.length > 1 || summary.includes(query.stems[0]))) {
      return words.length === query.words.length ? 600 : 450;
    }
    if (names.some((name) => name.includes(squeezed))) return 500;
    const slips = slipsIn(squeezed);
    if (!slips || !names.some((name) => near(name, squeezed, slips))) return 0;
    if (!near(names[0], squeezed, 1)) return 110;
    // A short word is often a letter away from a name by chance: "mode" and Mod.
    return squeezed.length > 5 ? 420 : 110;
  }

  function passageOf(entry, sought, opset) {
    // Each text is filed under the newest version that has it.
    const ordered = opset ? [...entry.docs].sort((a, b) => Math.abs(a.since - opset) - Math.abs(b.since - opset)) : entry.docs;
    for (const { since, text, folded } of ordered) {
      const at = wordAt(folded, sought);
      if (at >= 0) return { since, text, at, length: sought.length };
    }
    return null;
  }

  function wordMatch(entry, word, stem, summary, opset) {
    if (entry.words.includes(word) || entry.names[0].includes(word)) return { points: 100 };
    if (wordAt(summary, stem) >= 0) return { points: entry.words.some((part) => spellsOut(word, part)) ? 90 : 60 };
    const at = entry.parameters.findIndex((name) => wordAt(name, word) >= 0);
    if (at >= 0) return { points: 30, parameter: entry.operator.parameters[at] };
    const passage = passageOf(entry, word, opset);
    if (passage) return { points: 10, passage };
    if (entry.words.some((part) => part.length > 3 && near(part, word, slipsIn(word)))) return { points: 8 };
    return { points: entry.operator.domain.toLowerCase().includes(word) ? 1 : 0 };
  }

  function match(entry, query, summary, opset) {
    const byName = nameScore(entry, query, summary);
    if (byName > 400) return { points: byName };
    const at = entry.parameters.indexOf(query.phrase);
    if (query.words.length > 1 && summary.includes(query.phrase)) return { points: 300 };
    if (at >= 0 && wordAt(summary, query.phrase) < 0) return { points: 120, parameter: entry.operator.parameters[at] };
    if (at >= 0) return { points: 200 };
    const matches = [];
    for (const [index, word] of query.words.entries()) {
      matches.push(wordMatch(entry, word, query.stems[index], summary, opset));
      if (!matches.at(-1).points) return { points: byName };
    }
    const points = matches.reduce((sum, each) => sum + each.points, 0) / matches.length;
    const passage = query.words.length > 1 && passageOf(entry, query.phrase, opset);
    if (passage) return { points: Math.max(byName, points + 40), passage };
    const weakest = matches.reduce((a, b) => (b.points < a.points ? b : a));
    // A word that is really there counts for more than a name that is a letter away.
    return { ...weakest, points: Math.max(byName, points >= 60 ? points + 60 : points) };
  }

  function parse(text) {
    const words = fold(text).split(/\s+/).filter(Boolean);
    // "multiplication" also finds "multiplies".
    const stems = words.map((word) => (word.length > 6 ? word.slice(0, Math.max(6, word.length - 7)) : word));
    return { words, stems, phrase: words.join(" "), squeezed: squeeze(text) };
  }

  function rank(entries, text, askedOpset, qualifier = "") {
    const query = parse(text);
    const chosen = new Map([...opsets].map(([domain, all]) => [domain, all.length ? askedOpset ?? chosenOpset(domain) : null]));
    const found = [];
    for (const entry of query.words.length ? entries : []) {
      const { operator } = entry;
      const opset = chosen.get(operator.domain);
      const inForce = versionIn(operator, opset);
      let version = inForce ?? operator.versions.at(-1);
      const result = match(entry, query, entry.summaries[operator.versions.indexOf(version)], opset);
      if (!result.points) continue;
      if (result.passage && !opset) version = versionIn(operator, result.passage.since);
      const domain = operator.domain.toLowerCase();
      const named = qualifier === domain ? 60 : qualifier.endsWith(domain) ? 30 : 0;
      const usable = inForce && !version.status && !version.addedBy;
      const points = result.points + named + (usable ? 0.5 : 0) + (operator.name === text ? 1 : 0);
      found.push({ ...result, points, operator, version, opset, absent: !inForce });
    }
    const order = [...opsets.keys()];
    const place = ({ operator }) => order.indexOf(operator.domain);
    return found.sort((a, b) => b.points - a.points || place(a) - place(b) || a.operator.name.length - b.operator.name.length);
  }

  // Other ways to read a query: "Resize 13", and names as code spells them, "tf.raw_ops.Conv2D".
  function readings(text) {
    const [, name, opset] = text.match(/^(.*\p{L}.*?)(?:[\s@-]+(?:v|version |opset )?)(\d{1,9})$/iu) ?? [];
    return [[text, null], ...(name ? [[name.replace(/\s+(?:opset|version)$/i, ""), Number(opset)]] : [])].flatMap(([spelling, number]) => {
      const parts = /\s/.test(spelling) ? [] : spelling.replace(/\.default$/, "").split(/\.|::|\//);
      const tails = parts.slice(1).map((_, at) => [parts.slice(at + 1).join("."), number, parts.slice(0, at + 1).join(".").toLowerCase()]);
      return [[spelling, number], ...tails];
    });
  }

  // The reading with the best match wins; of equals, the one closest to what was typed.
  function search(entries, text) {
    const best = (found) => Math.min(found[0]?.points ?? 0, 1000);
    let winner = [];
    for (const reading of readings(text)) {
      const found = rank(entries, ...reading);
      if (best(found) > best(winner)) winner = found;
      if (best(winner) === 1000) break;
    }
    return winner;
  }

  window.site.ranking = { entryOf, addDocs, search };
}
