// A word-level diff. Re-wrapping a paragraph is no change.
{
  const { element } = window.site;
  const MOST_CELLS = 16e6;
  const CONTEXT_LINES = 2;

  const tokens = (text) => text.match(/\s*(?:"\w+"|[\p{L}\p{N}_]+|\S)/gu) ?? [];

  // The longest common subsequence of two lists, as [kind, item] with kind "same", "del" or "ins".
  function align(before, after) {
    const a = before.map((item) => item.trim());
    const b = after.map((item) => item.trim());
    let head = 0;
    while (head < a.length && a[head] === b[head]) head++;
    let [rows, columns] = [a.length - head, b.length - head];
    while (rows && columns && a[head + rows - 1] === b[head + columns - 1]) rows--, columns--;

    const width = columns + 1;
    const lengths = rows * columns <= MOST_CELLS ? new Uint16Array((rows + 1) * width) : null;
    for (let i = rows - 1; lengths && i >= 0; i--) {
      for (let j = columns - 1; j >= 0; j--) {
        const at = i * width + j;
        lengths[at] =
          a[head + i] === b[head + j]
            ? lengths[at + width + 1] + 1
            : Math.max(lengths[at + width], lengths[at + 1]);
      }
    }

    const steps = after.slice(0, head).map((item) => ["same", item]);
    for (let i = 0, j = 0; i < rows || j < columns; ) {
      const at = i * width + j;
      if (lengths && i < rows && j < columns && a[head + i] === b[head + j]) {
        steps.push(["same", after[head + j]]);
        i++, j++;
      } else if (i < rows && (j === columns || !lengths || lengths[at + width] >= lengths[at + 1])) {
        steps.push(["del", before[head + i++]]);
      } else {
        steps.push(["ins", after[head + j++]]);
      }
    }
    return steps.concat(after.slice(head + columns).map((item) => ["same", item]));
  }

  // Joins words into runs. In prose a stray match inside a rewrite is noise: `absorb` joins it in.
  function runs(steps, absorb) {
    const joined = [];
    let pending = { del: "", ins: "" };
    const flush = () => {
      for (const kind of ["del", "ins"]) if (pending[kind]) joined.push([kind, pending[kind]]);
      pending = { del: "", ins: "" };
    };
    steps.forEach(([kind, text], at) => {
      const rewriteGoesOn = steps.slice(at + 1, at + 3).some(([next]) => next !== "same");
      if (kind !== "same") {
        pending[kind] += text;
      } else if (absorb && pending.del && pending.ins && rewriteGoesOn) {
        pending.del += text;
        pending.ins += text;
      } else {
        flush();
        joined.push([kind, text]);
      }
    });
    flush();
    return joined;
  }

  function lines(pieces) {
    const all = [{ nodes: [], changed: false }];
    for (const [kind, text] of pieces) {
      text.split("\n").forEach((part, at) => {
        if (at) all.push({ nodes: [], changed: false });
        const [, space, words] = part.match(/^(\s*)(.*)$/s);
        const line = all.at(-1);
        line.nodes.push(space, kind === "same" || !words ? words : element(kind, {}, words));
        line.changed ||= kind !== "same" && Boolean(words);
      });
    }
    return all;
  }

  // Long stretches without a change fold away.
  function folded(all) {
    const near = (at) =>
      all.slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1).some((line) => line.changed);
    const nodes = [];
    for (let at = 0; at < all.length; ) {
      const start = at++;
      while (at < all.length && near(at) === near(start)) at++;
      const stretch = all.slice(start, at).map((line) => element("div", {}, line.nodes));
      const summary = element("summary", {}, `${stretch.length} unchanged lines`);
      nodes.push(near(start) || stretch.length < 4 ? stretch : element("details", {}, summary, stretch));
    }
    return nodes.flat();
  }

  const block = (all) =>
    all.some((line) => line.changed) ? element("div", { class: "diff" }, folded(all)) : null;
  const diffWords = (before, after, absorb) =>
    lines(runs(align(tokens(before), tokens(after)), absorb));

  // Both give an element that shows the change, or null if there is none.
  window.site.wordDiff = (before, after) => block(diffWords(before, after, true));

  // For lines that each start with their own key and a colon, such as "input X: T".
  window.site.keyedDiff = (before, after) => {
    const byKey = (text) => new Map(text.split("\n").map((line) => [line.split(": ")[0], line]));
    const [old, next] = [byKey(before), byKey(after)];
    const pairs = align([...old.keys()], [...next.keys()]).map(([kind, key]) => [
      kind === "ins" ? "" : old.get(key),
      kind === "del" ? "" : next.get(key),
    ]);
    return block(pairs.flatMap(([a, b]) => diffWords(a, b, false)));
  };
}
