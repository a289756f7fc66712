import { Option, type Command } from "commander";
import type { Claims } from "../../../domain/draft.ts";
import { KINDS, type Kind, type Target } from "../../../domain/served.ts";
import { importFlags } from "../../../pipeline/import.ts";
import { propose, proposeRollback } from "../../../pipeline/propose.ts";
import { proposedEnding } from "../../proposed.ts";
import { deliveryFor, sessionIn } from "../../proposer.ts";
import type { Wired } from "../../wiring.ts";
import { command, targetArgument, type Console } from "../console.ts";
import { wishFrom, withWishOptions, type WishOptions } from "../wish.ts";

type Sending = Claims & { id?: string; pr?: boolean; as?: string };

function withSendingOptions(given: Command): Command {
  return given
    .optionsGroup("Why:")
    .option("--reason <text>", "why the change is needed")
    .option("--impact <text>", "who is affected, and how")
    .option("--correlation-id <id>", "the incident or ticket")
    .option("--session <id>", "the agent's run (default: FLAGWRIGHT_SESSION)")
    .option("--task <text>", "what the agent was asked to do")
    .optionsGroup("How to send it:")
    .option("--pr", "open the pull request, and leave the work tree alone")
    .option(
      "--as <identity>",
      "the proposer (default: FLAGWRIGHT_PROPOSER, or the agent that init --local registered)",
    );
}

export function addPropose(program: Command, console: Console): void {
  const { env } = console.terminal;
  const sending = async (ports: Wired, options: Sending) => ({
    id: options.id,
    claims: { ...options, session: options.session ?? sessionIn(env) },
    delivery: await deliveryFor(ports, env, options),
  });

  const proposing = command(program, "propose", {
    summary: "write a change envelope from the current state, and check it",
    example: [
      'flagwright propose storefront/production/express_pay --off --reason "Authorisations time out" --pr',
      "flagwright propose storefront/production/express_pay --percentage 25 --revision 17 \\",
      '  --reason "No errors at 5%" --impact "A quarter of buyers" --rollback-when "Errors above 1%" --pr',
    ].join("\n"),
  }).argument("<flag>", "project/environment/name, or project/environment/_segments/name", targetArgument);
  withSendingOptions(withWishOptions(proposing))
    .option("--id <id>", "the request id (default: a new one)")
    .optionsGroup("How to undo it:")
    .option("--rollback-when <text>", "what would call for the rollback")
    .option("--rollback-at <time>", "makes the change temporary: its rollback is proposed then")
    .action((target: Target, options: WishOptions & Sending) => {
      const wish = wishFrom(target, options);
      return console.run(async (ports) =>
        proposedEnding(await propose(ports, wish, await sending(ports, options)), ports),
      );
    });

  const undoing = command(program, "rollback", {
    summary: "propose undoing an applied change, provided that nobody has edited the flag since",
    example: "flagwright rollback ffchg_01JH2M7T9XQ4 --pr",
  }).argument("<id>", "the change's request id");
  withSendingOptions(undoing)
    .option("--id <id>", "the rollback's own request id (default: a new one)")
    .action((parent: string, options: Sending) =>
      console.run(async (ports) =>
        proposedEnding(await proposeRollback(ports, parent, await sending(ports, options)), ports),
      ),
    );

  const importing = command(program, "import", {
    summary: "adopt an outside provider's existing flags, without changing what they serve",
    example: "flagwright import 'storefront/*/*' --owner @acme/payments --pr",
  })
    .argument("<pattern>", "a project, project/environment, or project/environment/name with *")
    .option("--owner <who>", "for flags whose provider names no maintainer")
    .addOption(new Option("--kind <kind>", "for flags whose provider names no type (default: release)").choices(KINDS));
  withSendingOptions(importing).action((pattern: string, options: Sending & { owner?: string; kind?: Kind }) =>
    console.run(async (ports) => {
      const imported = await importFlags(ports, {
        pattern,
        owner: options.owner,
        kind: options.kind,
        ...(await sending(ports, options)),
      });
      const ending = proposedEnding(imported, ports, { skipped: imported.skipped });
      const errors = imported.skipped.slice(0, 20).map(({ flag, why }) => `Skipped ${flag}. ${why}`);
      if (imported.skipped.length > errors.length)
        errors.push(`Skipped ${imported.skipped.length} in all. --json lists them.`);
      return { ...ending, exit: ending.exit === 0 && errors.length > 0 ? 1 : ending.exit, errors };
    }),
  );
}
