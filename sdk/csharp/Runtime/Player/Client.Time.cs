namespace Throng
{
    public sealed partial class Client
    {
        /// <summary>Reads the cell's clock. From the first read on, the client checks it against the relay four times a second.</summary>
        public ClientClock Clock => player.ReadClock(Now);

        /// <summary>The time that is on the player's screen, which Cell.Rewind takes. Without Interpolate it is the newest tick heard.</summary>
        public TickTime Seen => player.Seen();

        /// <summary>
        /// Gives the object with an event's Index as it should be drawn, as of the latest round of Poll, so that all in one frame
        /// agree. It returns false if the object is not in view, or without ClientOptions.Interpolate.
        /// </summary>
        public bool Sample(int index, out ObjectSample sample) => player.Sample(index, out sample);

        /// <summary>Says how Sample blends a type's states, for a cell that sets no layout or a relay too old to pass it on.</summary>
        public void SetLayout(uint objectType, string layout)
        {
            Layout parsed = Layout.OfType(objectType, layout);
            var layouts = player.Playback.OwnLayouts;
            Limits.Require(layouts.Count < Limits.Layouts || layouts.ContainsKey(objectType), "a client has at most 1,024 layouts");
            layouts[objectType] = parsed;
        }

        /// <summary>
        /// Makes Seen the time of the object with this Index, until that is removed or Aim is given another, or -1. An object
        /// whose states come less often is drawn further in the past than the rest, so name it before shooting at it.
        /// </summary>
        public void Aim(int index) => player.Playback.Target = index;
    }
}
