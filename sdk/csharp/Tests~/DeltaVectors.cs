using System;
using System.Collections.Generic;
using System.Linq;

namespace Throng.Tests
{
    /// <summary>Holds the decoder to testdata/deltas.txt, and fuzzes it from there.</summary>
    sealed class DeltaVectors
    {
        readonly DeltaDecoder decoder = new DeltaDecoder();
        readonly Receipts receipts = new Receipts();

        public static void Run(string[][] lines)
        {
            List<string[][]> cases = Vector.Cases(lines);
            Check.True(cases.Count >= 10, "too few cases were read");
            foreach (string[][] steps in cases)
            {
                var player = new DeltaVectors();
                foreach (string[] words in steps)
                {
                    string rest = string.Join(" ", words.Skip(2));
                    if (words[0] == "define") Check.Equal(player.Define(words), null, steps[0][1]);
                    if (words[0] == "deltas") Check.Equal(player.Take(Vector.Unhex(words[1])), rest, steps[0][1]);
                    if (words[0] == "confirm") Check.Equal(player.Confirm(), $"{words[1]} {rest}", steps[0][1]);
                }
            }
        }

        /// <summary>Plays a case with one of its packets mutated. Nothing may throw, or keep more ticks than a window has.</summary>
        public static long Fuzz(string[][] lines, Fuzzer fuzzer)
        {
            string[][][] cases = Vector.Cases(lines).Where(c => c.Sum(words => words[1].Length) < 3000).ToArray();
            string[][] steps = null;
            string[] chosen = null;
            return fuzzer.Run(() =>
            {
                steps = fuzzer.Pick(cases);
                chosen = fuzzer.Pick(steps.Where(words => words[0] == "deltas").ToArray());
                return fuzzer.Mutate(Vector.Unhex(chosen[1]));
            }, mutated =>
            {
                var player = new DeltaVectors();
                bool taken = false;
                foreach (string[] words in steps)
                {
                    if (words[0] == "define") player.Define(words);
                    if (words == chosen) taken = player.Take(mutated) != "malformed";
                    else if (words[0] == "deltas") player.Take(Vector.Unhex(words[1]));
                    Check.True(player.decoder.TicksKept <= DeltasHeader.MaxAge + 1, "too many ticks are kept");
                }
                return taken;
            }, 10);
        }

        string Define(string[] words) => decoder.Define(uint.Parse(words[1]), string.Join(" ", words.Skip(2)));

        string Take(byte[] packet)
        {
            var r = new Reader(packet);
            r.Require(r.U8() == (int)PacketKind.Deltas);
            DeltasHeader h = DeltasHeader.Read(ref r);
            if (r.Failed) return "malformed";
            DeltaOutcome outcome = decoder.Decode(h, r);
            if (outcome == DeltaOutcome.Complete) receipts.Add(h, 0);
            return outcome.ToString().ToLowerInvariant() + string.Concat(Enumerable.Range(0, decoder.Count).Select(i => $" {decoder.SlotAt(i)}={decoder.StateAt(i).Hex()}"));
        }

        string Confirm()
        {
            var w = new Writer();
            receipts.Write(w);
            var r = new Reader(w.Written);
            return $"{r.Var()} {r.Var()}";
        }
    }
}
