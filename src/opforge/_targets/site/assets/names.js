// How well a query fits an operator's name: in full, by its start, abbreviated or mistyped.
{
  const squeeze = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const wordsOf = (name) =>
    (name.match(/\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}]+|\p{N}+/gu) ?? []).map((word) => word.toLowerCase());

  function namesOf({ name, aliases, overloads }) {
    const words = wordsOf(name);
    return {
      words,
      initials: words.map((word) => word[0]).join(""),
      // An endpoint answers in full, and by its last part.
      names: [name, ...aliases.flatMap((alias) => [alias, alias.split(".").at(-1)])].map(squeeze),
      overloads: overloads.map(([overload, id]) => ({ title: `${name}.${overload}`, id })),
    };
  }

  // Whether this many letters changed, added, dropped or swapped make `a` of `b`, or of its start.
  function near(a, b, slips, ofStart = false) {
    if (a.length - b.length > slips || (!ofStart && b.length - a.length > slips)) return false;
    let same = 0;
    while (same < a.length && a[same] === b[same]) same++;
    if (same === a.length && (ofStart || same === b.length)) return true;
    if (!slips) return false;
    const rest = (i, j) => near(a.slice(same + i), b.slice(same + j), slips - 1, ofStart);
    const swapped = a[same] === b[same + 1] && a[same + 1] === b[same];
    return rest(1, 1) || rest(1, 0) || rest(0, 1) || (swapped && rest(2, 2));
  }
  const slipsIn = (word) => (word.length > 8 ? 2 : word.length > 3 ? 1 : 0);

  // A word's start and then some of its consonants, as in "norm", "avg" and "attn".
  function abbreviates(short, word) {
    let at = 0;
    while (at < short.length && short[at] === word[at]) at++;
    if (!at) return false;
    for (const letter of short.slice(at)) {
      at = word.indexOf(letter, at) + 1;
      if (!at || "aeiou".includes(letter)) return false;
    }
    return true;
  }

  // Cuts the text into a piece for each word, as "avgpool" for AveragePool. A piece may also spell
  // its word out, as in "averagepool" for avg_pool. Gives the fewest words that get no piece.
  function wordsLeftOut(text, words) {
    const known = new Map();
    function from(start, at) {
      if (start === text.length) return words.length - at;
      if (at === words.length) return Infinity;
      const [key, word] = [`${start} ${at}`, words[at]];
      if (known.has(key)) return known.get(key);
      let fewest = 1 + from(start, at + 1);
      for (let end = start + 1; text[start] === word[0] && end <= Math.min(text.length, start + 16); end++) {
        const piece = text.slice(start, end);
        const spellsOut = word.length > 2 && piece !== text && abbreviates(word, piece);
        if (spellsOut || abbreviates(piece, word)) fewest = Math.min(fewest, from(end, at + 1));
      }
      known.set(key, fewest);
      return fewest;
    }
    return from(0, 0);
  }

  // "matrix multiplication" spells out MatMul, and "convolution" Conv.
  const spellsOut = (word, part) => part.length > 2 && word.startsWith(part);

  const EXACT = 1100;
  // Less than this is too weak to rank above a word that a summary or a parameter really has.
  const SURE = 400;
  const DOUBTFUL = 110;

  function exactly({ operator, overloads }, text) {
    const lower = text.toLowerCase();
    const overload = overloads.find(({ title }) => title === text) ?? overloads.find(({ title }) => title.toLowerCase() === lower);
    const name = overload?.title ?? operator.name;
    if (name.toLowerCase() === lower) return { points: EXACT + (name === text ? 4 : 1), overload };
    return operator.aliases.includes(text) ? { points: EXACT } : null;
  }

  function bySpelling({ names, words, initials }, query, summary) {
    const { squeezed } = query;
    if (names[0] === squeezed) return 1000;
    if (names.includes(squeezed)) return 900;
    if (names[0].startsWith(squeezed)) return 700;
    if (initials.length > 1 && initials === squeezed) return 650;
    if (names.some((name) => name.startsWith(squeezed))) return 620;
    const inOrder = query.words.every((word, at) => words[at] && (spellsOut(word, words[at]) || words[at].startsWith(word)));
    // One word alone must be borne out: "absent" does not spell out Abs.
    const isSpeltOut = inOrder && (query.words.length > 1 || summary.includes(query.stems[0]));
    if (isSpeltOut && words.length === query.words.length) return 600;
    if (names.some((name) => name.includes(squeezed))) return 500;
    return isSpeltOut ? 450 : 0;
  }

  // A short word is often near a name by chance, as "mode" is to Mod.
  function byGuessing({ names, words }, { squeezed }) {
    const isLong = squeezed.length > 5;
    if (isLong && near(squeezed, names[0], 1)) return 490;
    const leftOut = wordsLeftOut(squeezed, words);
    if (!leftOut) return isLong ? 480 : 410;
    if (isLong && near(squeezed, names[0], 1, true)) return 430;
    if (isLong && leftOut < 10) return 420 - leftOut;
    const slips = slipsIn(squeezed);
    return slips && names.some((name) => near(squeezed, name, slips, slips > 1)) ? DOUBTFUL : 0;
  }

  function nameMatch(entry, query, summary) {
    const exact = exactly(entry, query.text);
    if (exact || !query.squeezed) return exact ?? { points: 0 };
    const points = bySpelling(entry, query, summary);
    const goesOn = points < 700 && query.squeezed.startsWith(entry.names[0]);
    const overload = goesOn && entry.overloads.find(({ title }) => squeeze(title).startsWith(query.squeezed));
    if (overload) return { points: query.text.startsWith(`${entry.operator.name}.`) ? 750 : 610, overload };
    // It is the long names that people know by their initials.
    return { points: points || byGuessing(entry, query), prefersLong: points === 650 };
  }

  window.site.names = { EXACT, SURE, squeeze, namesOf, near, slipsIn, spellsOut, nameMatch };
}
