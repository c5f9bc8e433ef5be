using System;
using UnityEngine;

namespace Throng
{
    /// <summary>Runs a Cell with one tick for each FixedUpdate, before the game's own scripts.</summary>
    [DefaultExecutionOrder(-1000)]
    public sealed class ThrongCell : MonoBehaviour
    {
        [SerializeField] string relay = "tcp://127.0.0.1:4002";
        bool stepped;

        /// <summary>Every event but the inputs that have a handler in Cell.Rpcs.</summary>
        public event Action<CellEvent> Received;

        public Cell Cell { get; private set; }

        // The secret stays out of scenes and builds.
        void Awake() => Cell = new Cell(relay, Environment.GetEnvironmentVariable("THRONG_CELL_SECRET"));

        void FixedUpdate()
        {
            EndStep();
            CellEvent next;
            while (Cell.Poll(out next)) Received?.Invoke(next);
            stepped = true;
        }

        // Unity has no call after a step's last FixedUpdate, so its tick ends at the next step or frame.
        void Update() => EndStep();

        void EndStep()
        {
            if (stepped) Cell.EndTick();
            stepped = false;
        }

        void OnDestroy() => Cell?.Dispose();
    }
}
