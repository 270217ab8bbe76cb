// The steps before and after an object detector. The same functions run call by call, or traced
// into one model. Build the package as docs/typescript.md says, and compile this file beside it.

import { opset21 as op, tensor, trace, type MaybeTraced, type Tracing } from "ops";

const SIDE = 224;
const MEAN = tensor("float32", [3, 1, 1], [0.485, 0.456, 0.406]);
const DEVIATION = tensor("float32", [3, 1, 1], [0.229, 0.224, 0.225]);
const CANDIDATES = 100;
const MOST_DETECTIONS = 10;

/** From a picture of any size, as rows of RGB bytes, to the batch that a network takes. */
export async function prepare<M extends Tracing = never>(picture: MaybeTraced<"uint8", M>) {
  const planes = op.Unsqueeze(op.Transpose(picture, { perm: [2, 0, 1] }), 0);
  const floats = op.Cast(planes, { to: "float32" });
  const resized = op.Resize(floats, null, null, [1, 3, SIDE, SIDE], { mode: "linear" });
  return op.Div(op.Sub(op.Div(resized, 255), MEAN), DEVIATION);
}

/** The best of a detector's boxes, without those that overlap a better one. */
export async function select<M extends Tracing = never>(
  boxes: MaybeTraced<"float32", M>,
  scores: MaybeTraced<"float32", M>,
) {
  const [best, where] = await op.TopK(scores, op.Min([op.Shape(scores), [CANDIDATES]]));
  const candidates = await op.Gather(boxes, where);
  const batch = op.Unsqueeze(candidates, 0);
  const chosen = op.NonMaxSuppression(batch, op.Unsqueeze(best, [0, 1]), [MOST_DETECTIONS], [0.5]);
  // Each row holds a batch, a class and a box.
  const kept = await op.Gather(chosen, 2, { axis: 1 });
  return {
    detections: await op.Gather(candidates, kept),
    confidences: await op.Gather(best, kept),
  };
}

/** Both steps. A video would prepare one frame while it selects from the last. */
export async function pipeline<M extends Tracing = never>(inputs: {
  picture: MaybeTraced<"uint8", M>;
  boxes: MaybeTraced<"float32", M>;
  scores: MaybeTraced<"float32", M>;
}) {
  return { pixels: await prepare(inputs.picture), ...(await select(inputs.boxes, inputs.scores)) };
}

/** The pipeline as one model. */
export function tracedPipeline() {
  return trace(
    {
      picture: { dtype: "uint8", shape: ["height", "width", 3] },
      boxes: { dtype: "float32", shape: ["N", 4] },
      scores: { dtype: "float32", shape: ["N"] },
    },
    pipeline,
  );
}
