using System;
using System.Collections.Generic;
using System.Reflection;

namespace Throng
{
    /// <summary>Marks a method <c>void M(RpcMessage)</c> or <c>void M()</c> as the handler of a call or an input.</summary>
    [AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
    public sealed class RpcAttribute : Attribute
    {
        public RpcAttribute(string name)
        {
            Name = name;
        }

        public string Name { get; }
    }

    /// <summary>A call that a player got, or an input that the cell got.</summary>
    public struct RpcMessage
    {
        public string Name { get; internal set; }
        /// <summary>The true sender of an input.</summary>
        public uint Player { get; internal set; }
        /// <summary>The object of a call, or 0.</summary>
        public uint Object { get; internal set; }
        public uint Tick { get; internal set; }
        /// <summary>Whether an input was Unreliable.</summary>
        public Flags Flags { get; internal set; }
        /// <summary>Valid until the handler returns.</summary>
        public ArraySegment<byte> Payload { get; internal set; }
    }

    /// <summary>Handlers by name. Poll runs them, and returns as events only the RPCs that have none.</summary>
    public sealed class RpcTable
    {
        const BindingFlags Declared =
            BindingFlags.Instance | BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        readonly Dictionary<uint, Dictionary<string, Action<RpcMessage>>> handlers =
            new Dictionary<uint, Dictionary<string, Action<RpcMessage>>>();

        internal RpcTable() { }

        /// <summary>
        /// Sets the handler of a name, or removes it if it is null. A handler for one id, which is an object's
        /// on a player and a player's on the cell, goes before the one for id 0, which is everyone's.
        /// </summary>
        public void Register(string name, Action<RpcMessage> handler, uint id = 0)
        {
            Limits.CheckName(name);
            Dictionary<string, Action<RpcMessage>> byName;
            if (!handlers.TryGetValue(id, out byName)) handlers[id] = byName = new Dictionary<string, Action<RpcMessage>>();
            if (handler == null) byName.Remove(name);
            else byName[name] = handler;
        }

        /// <summary>Registers every method of target that is marked [Rpc], inherited and private ones too.</summary>
        public void Register(object target, uint id = 0)
        {
            if (target == null) throw new ArgumentNullException(nameof(target));
            var found = new Dictionary<string, Action<RpcMessage>>();
            for (Type type = target.GetType(); type != null; type = type.BaseType)
                foreach (MethodInfo method in type.GetMethods(Declared))
                    foreach (RpcAttribute mark in method.GetCustomAttributes<RpcAttribute>(false))
                    {
                        Limits.CheckName(mark.Name);
                        if (!found.ContainsKey(mark.Name)) found[mark.Name] = Bind(method.IsStatic ? null : target, method);
                    }
            foreach (var entry in found) Register(entry.Key, entry.Value, id);
        }

        /// <summary>Removes the handlers of one id. Poll does so when its object is removed or its player leaves.</summary>
        public void Unregister(uint id) => handlers.Remove(id);

        internal void UnregisterAllIds()
        {
            foreach (uint id in new List<uint>(handlers.Keys))
                if (id != 0) handlers.Remove(id);
        }

        internal bool Dispatch(uint id, RpcMessage message)
        {
            Action<RpcMessage> handler = Find(id, message.Name) ?? Find(0, message.Name);
            handler?.Invoke(message);
            return handler != null;
        }

        Action<RpcMessage> Find(uint id, string name)
        {
            Dictionary<string, Action<RpcMessage>> byName;
            Action<RpcMessage> handler;
            return handlers.TryGetValue(id, out byName) && byName.TryGetValue(name, out handler) ? handler : null;
        }

        static Action<RpcMessage> Bind(object target, MethodInfo method)
        {
            var full = (Action<RpcMessage>)Delegate.CreateDelegate(typeof(Action<RpcMessage>), target, method, false);
            if (full != null) return full;
            var bare = (Action)Delegate.CreateDelegate(typeof(Action), target, method, false);
            if (bare != null) return message => bare();
            throw new ArgumentException(
                $"{method.DeclaringType}.{method.Name} is marked [Rpc], so it must return void and take an RpcMessage or nothing");
        }
    }
}
