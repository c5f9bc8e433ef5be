using System;
using UnityEngine;

namespace Throng
{
    /// <summary>Polls a Client before the game's own scripts in each frame, and sends their inputs after them.</summary>
    [DefaultExecutionOrder(-1000)]
    public sealed class ThrongClient : MonoBehaviour
    {
        /// <summary>Every event but the calls that have a handler in Client.Rpcs.</summary>
        public event Action<ClientEvent> Received;

        /// <summary>Null until Dial.</summary>
        public Client Client { get; private set; }

        /// <summary>Joins the relay at "host:port", and ends any earlier session.</summary>
        public Client Dial(string address, ClientOptions options = null)
        {
            var next = new Client(address, options);
            Client?.Dispose();
            return Client = next;
        }

        void Update()
        {
            ClientEvent next;
            while (Client != null && Client.Poll(out next)) Received?.Invoke(next);
        }

        void LateUpdate() => Client?.Flush();

        void OnDestroy() => Client?.Dispose();
    }
}
