// Prints what the given assemblies promise, one name a line. Parameter names and defaults count, since callers use
// them, and so do the fields that Unity saves in scenes.
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

static class Surface
{
    const BindingFlags Declared =
        BindingFlags.Instance | BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    static void Main(string[] paths)
    {
        foreach (Type type in paths.SelectMany(path => Assembly.LoadFrom(path).GetExportedTypes()))
        {
            Console.WriteLine($"{type.FullName} {Kind(type)}");
            foreach (Type face in type.GetInterfaces().Except(type.BaseType?.GetInterfaces() ?? Type.EmptyTypes))
                Console.WriteLine($"{type.FullName} implements {Name(face)}");
            foreach (string member in type.GetMembers(Declared).Select(Describe).Where(text => text != null))
                Console.WriteLine($"{type.FullName}.{member}");
        }
    }

    static string Kind(Type type)
    {
        if (type.IsEnum) return $"{(type.IsDefined(typeof(FlagsAttribute)) ? "flags " : "")}enum : {Name(Enum.GetUnderlyingType(type))}";
        if (type.IsValueType) return "struct";
        if (type.IsInterface) return "interface";
        string modifier = type.IsAbstract ? (type.IsSealed ? "static " : "abstract ") : (type.IsSealed ? "sealed " : "");
        return $"{modifier}class : {Name(type.BaseType)}";
    }

    // Properties and events appear as their accessors, so that gaining a setter is an addition.
    static string Describe(MemberInfo member)
    {
        if (member is FieldInfo) return DescribeField((FieldInfo)member);
        var method = member as MethodBase;
        if (method == null || !(method.IsPublic || method.IsFamily || method.IsFamilyOrAssembly)) return null;
        string receiver = method.IsDefined(typeof(ExtensionAttribute)) ? "this " : "";
        string parameters = $"({receiver}{string.Join(", ", method.GetParameters().Select(DescribeParameter))})";
        if (method.IsConstructor) return "new" + parameters;
        return $"{method.Name}{parameters} {(method.IsStatic ? "static " : "")}{Name(((MethodInfo)method).ReturnType)}";
    }

    static string DescribeField(FieldInfo field)
    {
        bool saved = field.CustomAttributes.Any(mark => mark.AttributeType.Name == "SerializeField");
        if (field.IsSpecialName || !(field.IsPublic || field.IsFamily || saved)) return null;
        if (field.IsLiteral) return $"{field.Name} = {field.GetRawConstantValue()}";
        return $"{field.Name} {(saved ? "serialized " : "")}{(field.IsStatic ? "static " : "")}{(field.IsInitOnly ? "readonly " : "")}{Name(field.FieldType)}";
    }

    static string DescribeParameter(ParameterInfo parameter)
    {
        string passing = parameter.IsOut ? "out " : parameter.ParameterType.IsByRef ? "ref " : "";
        string text = $"{passing}{Name(parameter.ParameterType)} {parameter.Name}";
        if (!parameter.IsOptional) return text;
        object value = parameter.RawDefaultValue;
        return text + " = " + (value is string ? "\"" + value + "\"" : value ?? "default");
    }

    static string Name(Type type) =>
        type.IsGenericType ? $"{type.Name.Split('`')[0]}<{string.Join(", ", type.GetGenericArguments().Select(Name))}>" : type.Name.TrimEnd('&');
}
