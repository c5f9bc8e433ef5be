using System.Linq;

namespace Throng.Tests
{
    /// <summary>Holds the player to the golden records and packets, and fuzzes its state machine from there.</summary>
    static class PlayerVectors
    {
        static readonly string[] FirstNumbers = { "place", "player", "port", "reason", "received", "id", "slot", "name", "epoch", "layout", "stream", "away_ms" };

        public static void Run(Vector[] vectors)
        {
            Vector[] records = vectors.Where(v => v.Family == "record").ToArray();
            Check.Equal(records.Select(v => v["kind"]).Distinct().Count(), System.Enum.GetValues(typeof(RecordKind)).Length, "kinds of record");
            foreach (Vector v in records) CheckRecord(v);
            foreach (Vector v in vectors.Where(v => v.Family == "bad" && v["family"] == "record"))
            {
                var r = new Reader(v.Wire);
                Check.True(!new Record().Read(ref r), v.Name);
            }
            foreach (Vector v in vectors.Where(v => v.Family == "bad" && new[] { "states", "stream_to_player", "pong", "applied" }.Contains(v.Name.Split('.')[0])))
            {
                var script = new Script();
                script.Join().Give(Check.Hex(v.Wire));
                Check.Equal(script.Poll(), "Closed:protocol_error", v.Name);
            }
        }

        /// <summary>Whatever comes, nothing throws, Closed is the last event, and no link is left open after it.</summary>
        public static long Fuzz(Vector[] vectors, Fuzzer fuzzer)
        {
            // Records that name a host stay in: a script's links look nothing up.
            byte[][] records = vectors.Where(v => v.Family == "record").Select(v => v.Wire).ToArray();
            byte[][] packets = vectors.Where(v => v.Family == "packet").Select(v => v.Wire).ToArray();
            return fuzzer.Run(
                () => fuzzer.Mutate(fuzzer.Random.Next(4) == 0
                    ? fuzzer.Pick(packets) : new byte[] { 3, 2 }.Concat(Enumerable.Range(0, fuzzer.Random.Next(1, 6)).SelectMany(_ => fuzzer.Pick(records)))),
                packet =>
                {
                    var script = new Script(new ClientOptions { Interpolate = true });
                    script.Join().Give("03010805e8070201070009050700070101611601e807").Give(Check.Hex(packet));
                    string events = script.Poll(), all = $"{events} {script.Poll(1000)}";
                    script.Player.Leave(script.Now);
                    all = $"{all} {script.Poll(3000)}".Trim();
                    Check.True(all.Split(' ').Last().StartsWith("Closed") && all.IndexOf("Closed") == all.LastIndexOf("Closed"), all);
                    Check.True(script.Links.All(link => link.Disposed), "a link is left open");
                    return !events.Contains("Closed");
                }, 50);
        }

        static void CheckRecord(Vector v)
        {
            var r = new Reader(v.Wire);
            var got = new Record();
            Check.True(got.Read(ref r) && r.Left == 0, v.Name);
            string first = FirstNumbers.FirstOrDefault(v.Fields.ContainsKey) ?? "", text = v.Text("host") + v.Text("text") + (v.Name == "name" ? v.Text("name") : "");
            Check.Equal(
                $"{(int)got.Kind} {got.Number} {got.Object} {got.Type} {got.Owner} {got.Age} {got.TimeoutMs} {got.MaxInput} {got.TickUs} {(int)got.Scope}",
                string.Join(" ", new[] { "kind", first, "object", "type", "owner", "age", "timeout_ms", "max_input", "tick_us", "scope" }.Select(key => v.Number(key))), v.Name);
            Check.Equal($"{got.Flag} {got.Text} {got.Bytes.Hex()} {got.Key.Hex()}",
                $"{v.Flag("destroyed") || v.Flag("cause")} {text} {v["data"]}{v["state"]}{v["payload"]}{v["ticket"]} {v["key"]}", v.Name);
            if (got.Kind == RecordKind.Settings) Check.Equal($"{got.Radius} {got.Sendrate}", $"{v.Real("radius")} {v.Real("sendrate")}");
        }
    }
}
