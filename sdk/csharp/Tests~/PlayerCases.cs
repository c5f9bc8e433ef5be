using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Throng.Tests
{
    /// <summary>Runs one case of testdata/player.txt, whose head describes the steps.</summary>
    sealed class PlayerCases
    {
        readonly List<string> seen = new List<string>(), secrets = new List<string>();
        Script script;

        public static Dictionary<string, List<Step>> Read(string path)
        {
            var cases = new Dictionary<string, List<Step>>();
            List<Step> steps = null;
            int number = 0;
            foreach (string line in File.ReadLines(path))
            {
                number++;
                string[] words = line.Split('#')[0].Replace(",", "").Split(new[] { ' ' }, StringSplitOptions.RemoveEmptyEntries);
                if (words.Length == 0) continue;
                if (words[0] == "version") Check.Equal(words[1], "1", "the version");
                else if (words[0] == "case") cases.Add(words[1], steps = new List<Step>());
                else if (words[0] == "from") steps.AddRange(cases[words[1]]);
                else if (words[0] == ">") steps.Last().Want.Add(string.Join(" ", words.Skip(1)));
                else steps.Add(new Step { Line = number, Words = words });
            }
            Check.True(cases.Count > 0, "there are no cases");
            return cases;
        }

        public void Run(List<Step> steps)
        {
            foreach (Step step in steps)
            {
                string done = "";
                if (step.Words[0] == "dial") script = new Script(Options(step.Words.Skip(1)));
                else if (step.Words[0] == "poll") done = Poll(int.Parse(step.Words[1]));
                else if (!TryAct(step.Words)) seen.Add("fails");
                Check.Equal(done, string.Join("; ", step.Want), $"player.txt:{step.Line}");
            }
        }

        static byte[] Bytes(string word) => Vector.Unhex(word.TrimStart('-'));

        static string Word(ArraySegment<byte> bytes) => bytes.Count == 0 ? "-" : bytes.Hex();

        static ClientOptions Options(IEnumerable<string> words)
        {
            var options = new ClientOptions();
            foreach (string[] pair in words.Select(word => word.Split('=')))
            {
                if (pair[0] == "token") options.Token = pair[1];
                else if (pair[0] == "data") options.Data = Bytes(pair[1]);
                else if (pair[0] == "hold_ready") options.HoldReady = true;
                else if (pair[0] == "no_redirect") options.NoRedirect = true;
                else if (pair[0] == "redial") options.Redial = TimeSpan.FromMilliseconds(int.Parse(pair[1]));
                else throw new InvalidDataException($"unknown option {pair[0]}");
            }
            return options;
        }

        static string Fields(ClientEvent e)
        {
            switch (e.Kind)
            {
                case ClientEventKind.Queued: return $"{e.Place}";
                case ClientEventKind.Joined: return $"{e.Player} {Word(e.Data)}";
                case ClientEventKind.Settings: return $"{e.Radius} {e.Sendrate} {Micros.From(e.TickInterval)}";
                case ClientEventKind.Spawn: return $"{e.Object} {e.Index} {e.Type} {(int)e.Scope} {e.Owner} {Word(e.Data)}";
                case ClientEventKind.Enter: return $"{e.Object} {e.Tick} {e.Owner} {Word(e.State)}";
                case ClientEventKind.State: return $"{e.Object} {e.Tick} {Word(e.State)}";
                case ClientEventKind.Leave: case ClientEventKind.Control: return $"{e.Object}";
                case ClientEventKind.Remove: return $"{e.Object} {(e.Destroyed ? 1 : 0)}";
                case ClientEventKind.Owner: return $"{e.Object} {e.Owner}";
                case ClientEventKind.OwnerState: return $"{e.Object} {Word(e.State)}";
                case ClientEventKind.Call: return $"{e.Name} {e.Object} {e.Tick} {Word(e.Payload)}";
                case ClientEventKind.Applied: return $"{e.Object} {e.Tick} {e.Command} {Word(e.State)}";
                case ClientEventKind.Redial: case ClientEventKind.Closed:
                    return $"{(int)e.Reason} {(e.Reason == Reason.Kicked || e.Reason == Reason.Refused ? e.Text : "")}";
                default: return "";
            }
        }

        bool TryAct(string[] words)
        {
            try
            {
                return Act(words);
            }
            catch (Exception error) when (error is ArgumentException || error is NotSupportedException)
            {
                return false;
            }
        }

        bool Act(string[] w)
        {
            Player player = script.Player;
            switch (w[0])
            {
                case "input": return player.Input(PacketKind.Stream, w[1], Bytes(w[2]), script.Now);
                case "loose": return player.Input(PacketKind.Loose, w[1], Bytes(w[2]), script.Now);
                case "command": return player.Command(Bytes(w[1]));
                case "resync": return player.Resync();
                case "away": return player.Session.Away(script.Now);
                case "redial": return player.Redial(w[1]);
                case "ready": player.Ready(); break;
                case "back": player.Session.Back(script.Now); break;
                case "leave": player.Leave(script.Now); break;
                default: ActAsRelay(script.Links[int.Parse(w[1]) - 1], w); break;
            }
            return true;
        }

        static void ActAsRelay(ScriptedLink link, string[] w)
        {
            if (w[0] == "accept") link.Stage = LinkStage.Connected;
            else if (w[0] == "give") link.Give(w[2].TrimStart('-'));
            else if (w[0] == "ack") link.IsIdle = true;
            else if (w[0] == "refuse") link.Refuse((Reason)int.Parse(w[2]));
            else if (w[0] == "lose" || w[0] == "part")
            {
                link.Stage = LinkStage.Closed;
                link.End = w[0] == "lose" ? LinkEnd.Lost : LinkEnd.Local;
            }
            else throw new InvalidDataException($"unknown step {w[0]}");
        }

        string Poll(int afterMs)
        {
            foreach (ClientEvent e in new[] { afterMs, 0, 0 }.SelectMany(script.Events))
                seen.Add($"{Regex.Replace(e.Kind.ToString(), "(?<!^)[A-Z]", "_$0").ToLowerInvariant()} {Fields(e)}".Trim());
            for (int i = 0; i < script.Links.Count; i++)
            {
                foreach (string line in script.Links[i].Done) seen.Add($"{i + 1} {SpellOutHello(line)}");
                script.Links[i].Done.Clear();
            }
            string done = string.Join("; ", seen);
            seen.Clear();
            return done;
        }

        string SpellOutHello(string line)
        {
            const string Start = "reliable 015448524701";
            if (!line.StartsWith(Start, StringComparison.Ordinal)) return line;
            var r = new Reader(Bytes(line.Substring(Start.Length)));
            bool noRedirect = ((PlayerCapabilities)r.Var() & PlayerCapabilities.NoRedirect) != 0;
            uint purpose = r.U8(), attempt = r.Var();
            string secret = r.Take(16).Hex();
            if (!secrets.Contains(secret)) secrets.Add(secret);
            string rest = $"{Word(r.Bytes())} {Word(r.Bytes())} {Word(r.Bytes())}";
            Check.True(!r.Failed && r.Left == 0, "Hello is malformed");
            return $"hello {purpose} {attempt} {secrets.IndexOf(secret) + 1} {rest}{(noRedirect ? " no_redirect" : "")}";
        }

        public sealed class Step
        {
            public readonly List<string> Want = new List<string>();
            public int Line;
            public string[] Words;
        }
    }
}
