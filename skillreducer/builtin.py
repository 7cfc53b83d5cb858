"""The built-in engine: offline and deterministic. It only deletes clauses and moves lines verbatim."""

from skillreducer.engine import BUILT_IN, Job, Proposal, Verdict


class BuiltInEngine:
    name = BUILT_IN

    def propose(self, job: Job) -> Proposal:
        # Each stage is imported when needed, so that a run over settled skills loads no numpy or weights.
        proposal = Proposal()
        if "description" in job.stages:
            from skillreducer.description.shortening import shorten_description

            shorten_description(job, proposal)
        if "body" in job.stages and job.may_move:
            from skillreducer.body.moving import move_supplements

            move_supplements(job, proposal)
        proposal.verdicts += [
            Verdict(check, None, "needs --model") for check in ("faithfulness", "behaviour")
        ]
        return proposal
