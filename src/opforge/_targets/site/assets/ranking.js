// Orders operators for a query: by name first, then by summary and parameters, then by docs.
{
  const { opsets, chosenOpset, versionIn } = window.site;
  const { EXACT, SURE, squeeze, namesOf, near, slipsIn, spellsOut, nameMatch } = window.site.names;

  // Keeps every offset, so that a match can be shown in the original text.
  const fold = (text) => text.replace(/[A-Z\u00c0-\u0129\u0391-\u042f]+/g, (run) => run.toLowerCase()).replace(/[-_]/g, " ");

  function entryOf(operator) {
    return {
      operator,
      ...namesOf(operator),
      parameters: operator.parameters.map(fold),
      summaries: operator.versions.map(({ summary }) => fold(summary)),
      docs: [],
    };
  }

  function addDocs(entry, docs) {
    entry.docs = docs.map(([since, text]) => ({ since, text, folded: fold(text) }));
  }

  // Where a word of the text starts with this, or -1.
  function wordAt(text, sought) {
    let at = text.indexOf(sought);
    while (at > 0 && /[a-z0-9]/.test(text[at - 1])) at = text.indexOf(sought, at + 1);
    return at;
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
    const named = nameMatch(entry, query, summary);
    const byName = named.points;
    if (byName > SURE) return named;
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
    return { text, words, stems, phrase: words.join(" "), squeezed: squeeze(text) };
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
      const named = qualifier === domain ? 60 : qualifier.endsWith(`.${domain}`) ? 30 : 0;
      const usable = inForce && !version.status && !version.addedBy;
      const points = result.points + named + (usable ? 0.5 : 0);
      found.push({ ...result, fit: result.points, points, operator, version, opset, absent: !inForce });
    }
    const order = [...opsets.keys()];
    const place = ({ operator }) => order.indexOf(operator.domain);
    const length = ({ operator, prefersLong }) => (prefersLong ? -1 : 1) * operator.name.length;
    return found.sort((a, b) => b.points - a.points || place(a) - place(b) || length(a) - length(b));
  }

  // Other ways to read a query: "Resize 13", and names as code spells them, "tf.raw_ops.Conv2D".
  function readings(text) {
    const [, name, opset] = text.match(/^(.*\p{L}.*?)(?:[\s@-]+(?:v|version |opset )?)(\d{1,9})$/iu) ?? [];
    return [[text, null], ...(name ? [[name.replace(/\s+(?:opset|version)$/i, ""), Number(opset)]] : [])].flatMap(([spelling, number]) => {
      const parts = /\s/.test(spelling) ? [] : spelling.split(/\.|::|\//);
      const tails = parts.slice(1).map((_, at) => [parts.slice(at + 1).join("."), number, parts.slice(0, at + 1).join(".").toLowerCase()]);
      return [[spelling, number], ...tails];
    });
  }

  // The reading with the best match wins; of equals, the one closest to what was typed.
  function search(entries, text) {
    // "conv2d" means Conv only where no name starts so.
    const attempts = [[text, EXACT], [text.replace(/(?<=\p{L})[\s_-]?[123]d(?![a-z])/iu, ""), 690]];
    let [winner, best] = [[], 0];
    for (const [spelling, most] of attempts.filter(([each], at) => !at || each !== text)) {
      for (const reading of readings(spelling)) {
        if (best >= most) break;
        const found = rank(entries, ...reading);
        const fit = Math.min(found[0]?.fit ?? 0, most);
        if (fit > best) [winner, best] = [found, fit];
      }
    }
    return winner;
  }

  window.site.ranking = { entryOf, addDocs, search };
}
