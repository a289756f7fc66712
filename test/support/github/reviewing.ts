import type { State } from "./state.ts";

interface Review {
  by: string;
  verdict?: "approved" | "changes_requested" | "commented";
  /** The commit that the reviewer had on screen. The head if absent. */
  commit?: string;
}

export function reviewing(state: State) {
  return {
    /** Submits a review, an approving one unless `verdict` says otherwise. */
    review(number: number, { by, verdict = "approved", commit }: Review) {
      const pull = state.pull(number);
      state.addEvent(pull, "reviewed", by, { verdict, commit: commit ?? pull.head });
    },

    /** Dismisses `reviewer`'s latest approval or request for changes. */
    dismiss(number: number, { by, reviewer }: { by: string; reviewer: string }) {
      const pull = state.pull(number);
      const review = pull.events.findLast(
        (each) => each.event === "reviewed" && each.by === reviewer && each.verdict !== "commented",
      );
      state.addEvent(pull, "review_dismissed", by, { dismissed: { review_id: review.id, state: review.verdict } });
      review.verdict = "dismissed";
    },
  };
}
