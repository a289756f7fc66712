// Builds the ledger that changes/ gives, as a bare repository in the folder that is named.
import { replayOwnChanges } from "../test/support/own-changes.ts";

const [folder = ""] = process.argv.slice(2);
const replayed = await replayOwnChanges();
await using world = replayed.world;
const refused = replayed.results.filter(({ status }) => status !== "applied");
if (refused.length > 0) throw new Error(JSON.stringify(refused));
await world.git("clone", "--quiet", "--bare", world.github.remote("admin"), folder);
await world.git("-C", folder, "remote", "remove", "origin");
